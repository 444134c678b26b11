#include "core/panic.h"

#include "core/error.h"
#include "core/scope.h"
#include "core/trace.h"

#include <bide/panic.h>

#include <stdarg.h>
#include <stdlib.h>

/* The error that travels with the jump. */
static _Thread_local bide_error *in_flight;

void bide_detail_panic(const char *file, int line, const char *format, ...)
{
    BIDE__STATIC_ERROR(without_message, BIDE_ERR_PANICKED, "panicked");

    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) < 0)
        message[0] = '\0';
    va_end(arguments);

    /* In cleanup code the task's futures may be half freed, so they are not walked. The walk itself
     * counts as cleanup: a describe function that panics aborts. */
    bool in_cleanup = bide__here.cleaning > 0;
    bide__cleanup_begin();
    flockfile(stderr);
    (void)fprintf(stderr, "bide: panic%s at %s:%d: %s\n", in_cleanup ? " in cleanup code" : "",
                  file, line, message);
    if (!in_cleanup)
        bide__trace_print(stderr, bide__here.root);
    (void)fflush(stderr);
    funlockfile(stderr);
    bide__cleanup_end();

    if (in_cleanup || !bide__here.landing || !bide__here.recover)
        abort();
    in_flight = bide__error(BIDE_ERR_PANICKED, "panicked at %s:%d: %s", file, line, message);
    if (in_flight == &bide__no_memory)
        in_flight = &without_message;
    longjmp(*bide__here.landing, 1);
}

void bide__run_isolated(void (*run)(void *argument), void *argument)
{
    jmp_buf landing;
    const unsigned depth = bide__here.depth;
    bide__here.landing = &landing;
    if (setjmp(landing)) {
        void (*recover)(void *job, bide_error *panic) = bide__here.recover;
        bide__here.recover = NULL;
        bide__here.depth = depth;
        recover(bide__here.job, bide_move(in_flight));
    }
    run(argument);
    bide__here.landing = NULL;
}
