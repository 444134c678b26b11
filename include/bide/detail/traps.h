/* The macros on which a trap's diagnostic lands.
 *
 * Compilers drop a warning, even one that was made an error, if its token was spelt in a system
 * header. An installed bide is one, under /usr or through CMake's -isystem. A line marker without
 * flags makes the rest of this file an ordinary header; the pragma keeps -pedantic quiet. */
#ifndef BIDE_DETAIL_TRAPS_H
#define BIDE_DETAIL_TRAPS_H

// clang-format off
#if defined(__GNUC__) && __INCLUDE_LEVEL__ > 0
#pragma GCC system_header
# 13 __FILE__
#endif

/* The two labels differ only above bit 31. In the coroutine's own 64-bit switch they are two cases;
 * in a user's switch over an int they collide, and the error shows this macro's name. So does gcc's
 * error for a jump past a local. */
#define BIDE__CANNOT_AWAIT_INSIDE_A_SWITCH_OR_PAST_A_LOCAL(point) \
    case (point): case (point) + (1ULL << 32):

/* Gives a frame its type by a call, since a cast would hide that the future is never used. */
#define BIDE__AWAIT_OR_SPAWN_THIS(name, frame) name##__future(frame)

/* Gives a new handle its type where there is no such function, and still warns if it is discarded.
 * gcc reports the call. clang reports the cast, but only if it comes from a macro's argument. */
#define BIDE__KEEP(type, ...) \
    BIDE__AWAIT_SPAWN_OR_DROP_THIS(((type)bide_detail_await_spawn_or_drop_this(__VA_ARGS__)))
#define BIDE__AWAIT_SPAWN_OR_DROP_THIS(handle) handle
// clang-format on

#endif
