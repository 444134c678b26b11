/* A future that nobody awaits is only a warning, which this file makes an error. */
#include <bide/bide.h>

#pragma GCC diagnostic error "-Wunused-result"

struct child {
    int n;
};

ASYNC(bide_unit, child)
{
    ASYNC_BEGIN;
    ASYNC_END;
}

struct parent {
    int n;
};

ASYNC(bide_unit, parent)
{
    ASYNC_BEGIN;
#ifdef WRONG_CALL_WITHOUT_AN_AWAIT
    /* error: ignoring return value */
    ASYNC_CALL(child, .n = self->n);
#else
    AWAIT(ASYNC_CALL(child, .n = self->n));
#endif
    ASYNC_END;
}

BIDE_FUTURE(bide_unit) start(void);
BIDE_FUTURE(bide_unit) start(void)
{
    return ASYNC_CALL(parent);
}
