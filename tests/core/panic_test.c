/* What a panic prints, and the check for borrowed C stack. */
#include "core/probe.h"

static int await_line;

struct inner {
    bool in_cleanup;
};

ASYNC(bide_unit, inner)
{
    ASYNC_BEGIN;
    if (!self->in_cleanup)
        bide_panic("%d is %s", 5, "wrong%n");
    ASYNC_FINALLY;
    bide_panic("too late");
    ASYNC_END;
}

struct outer {
    BIDE_FUTURE(bide_unit) child;
};

ASYNC(bide_unit, outer)
{
    await_line = __LINE__ + 2;
    ASYNC_BEGIN;
    AWAIT(self->child);
    ASYNC_END;
}

TEST(a_panic_prints_its_place_its_message_and_the_await_stack)
{
    ASSERT_OK(FINISH(ASYNC_CALL(outer, .child = bide_ready(bide_unit, BIDE_UNIT)), NULL));
    char stack[1000];
    (void)snprintf(stack, sizeof stack, ": 5 is wrong%%n\n  outer at %s:%d\n    inner in %s",
                   __FILE__, await_line, __FILE__);
    ASSERT_PANICS("bide: panic at " __FILE__,
                  FINISH(ASYNC_CALL(outer, .child = ASYNC_CALL(inner)), NULL));
    ASSERT_CONTAINS(panic_output(), stack);
}

TEST(a_panic_in_cleanup_says_so)
{
    ASSERT_PANICS("panic in cleanup code", FINISH(ASYNC_CALL(inner, .in_cleanup = true), NULL));
    ASSERT_PANICS("panic in cleanup code", bide_future_drop(ASYNC_CALL(inner)));
}

struct borrower {
    enum { FRAME, CALLER, LOCAL_DESTINATION, LOCAL_STORAGE } where;
    int field, *outside;
    ASYNC_STORAGE(outer) storage;
};

ASYNC(int, borrower)
{
    int local;
    ASYNC_STORAGE(outer) local_storage;
    ASYNC_BEGIN;
    AWAIT(ASYNC_CALL_AT(self->where == LOCAL_STORAGE ? &local_storage : &self->storage, outer,
                        .child = bide_into(self->where == LOCAL_DESTINATION ? &local
                                           : self->where == CALLER          ? self->outside
                                                                            : &self->field,
                                           bide_ready(int, 7))));
    ASYNC_RETURN(self->field);
    ASYNC_END;
}

TEST(a_child_may_borrow_from_the_frame_and_from_the_stack_above_the_poll)
{
    int outside = 0;
    ASSERT_GIVES(ASYNC_CALL(borrower, .where = FRAME), 7);
    ASSERT_GIVES(ASYNC_CALL(borrower, .where = CALLER, .outside = &outside), 0);
    ck_assert_int_eq(outside, 7);
}

TEST(borrowing_a_local_of_the_coroutine_panics)
{
    ASSERT_PANICS("is on the C stack",
                  FINISH(ASYNC_CALL(borrower, .where = LOCAL_DESTINATION), NULL));
    ASSERT_PANICS("the storage of ASYNC_CALL_AT is on the C stack",
                  FINISH(ASYNC_CALL(borrower, .where = LOCAL_STORAGE), NULL));
}

TEST(null_storage_panics)
{
    ASYNC_STORAGE(inner) *storage = NULL;
    ASSERT_PANICS("is NULL", bide_future_drop(ASYNC_CALL_AT(storage, inner)));
}
