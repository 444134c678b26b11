/* Which form of lib/sys is built. BIDE_POSIX picks the portable one on Linux too. */
#ifndef BIDE_SYS_PLATFORM_H
#define BIDE_SYS_PLATFORM_H

#if defined(__linux__) && !defined(BIDE_POSIX)
#define BIDE__LINUX 1
#else
#define BIDE__LINUX 0
#endif

#endif
