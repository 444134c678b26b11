/* Values of every shape, and who destroys an owned one. */
#include "core/probe.h"

struct owner {
    int *count;
};

ASYNC(int *, owner)
{
    ASYNC_BEGIN;
    ASYNC_RETURN_OWNED(self->count, count_destruction);
    ASYNC_END;
}

struct receiver {
    BIDE_FUTURE(int *) input;
    bool keeps;
    int *kept;
};

ASYNC(bide_unit, receiver)
{
    ASYNC_BEGIN;
    if (self->keeps)
        AWAIT_INTO(self->kept, self->input);
    else
        AWAIT(self->input);
    ASYNC_END;
}

static BIDE_FUTURE(int *) owned(int kind, int *count)
{
    return kind ? ASYNC_CALL(owner, .count = count)
                : bide_ready_owned(int *, count, count_destruction);
}

TEST_EACH(a_value_that_an_await_discards_is_destroyed, 2)
{
    int count = 0;
    ASSERT_OK(FINISH(ASYNC_CALL(receiver, .input = owned(_i, &count)), NULL));
    ck_assert_int_eq(count, 1);
}

TEST_EACH(a_value_that_is_stored_is_not_destroyed, 2)
{
    int count = 0;
    ASSERT_OK(FINISH(ASYNC_CALL(receiver, .input = owned(_i, &count), .keeps = true), NULL));
    ck_assert_int_eq(count, 0);
}

TEST_EACH(a_value_left_in_a_result_is_destroyed_with_it, 2)
{
    int count = 0;
    int *place = NULL;
    bide_context cx = {bide_waker_noop()};
    bide_result result = bide_result_into(&place);
    BIDE_FUTURE(int *) future = owned(_i, &count);
    ck_assert_int_eq(bide_poll(future, &cx, &result), BIDE_READY);
    bide_future_drop(future);
    ck_assert_int_eq(count, 0);
    bide_result_drop(&result);
    bide_result_drop(&result);
    ck_assert_int_eq(count, 1);
}

TEST(a_ready_value_that_is_never_polled_is_destroyed)
{
    int count = 0;
    bide_future_drop(bide_ready_owned(int *, &count, count_destruction));
    ck_assert_int_eq(count, 1);
}

TEST(a_ready_value_without_memory_is_destroyed)
{
    int count = 0;
    fail_allocation(1);
    ASSERT_ERROR(FINISH(bide_ready_owned(int *, &count, count_destruction), NULL),
                 BIDE_ERR_NO_MEMORY);
    ck_assert_int_eq(count, 1);
}

typedef struct wide {
    _Alignas(256) char first;
    char rest[5000];
} wide;

struct aligned {
    wide value;
};

ASYNC(wide, aligned)
{
    ASYNC_BEGIN;
    ck_assert_uint_eq((uintptr_t)self % 256, 0);
    AWAIT_INTO(self->value, bide_ready(wide, (wide){.first = 1, .rest[4999] = 2}));
    ASYNC_RETURN(self->value);
    ASYNC_END;
}

TEST(a_large_over_aligned_value_arrives_whole)
{
    wide value = {0};
    ASSERT_OK(FINISH(ASYNC_CALL(aligned), &value));
    ck_assert(value.first == 1 && value.rest[4999] == 2);
}

struct point {
    int x, y;
};

struct shapes {
    struct point point;
    const char *text;
    int (*function)(int);
    BIDE_FUTURE(int) inner;
    long double real;
    bool truth;
    int n;
};

ASYNC(struct point, shapes)
{
    ASYNC_BEGIN;
    AWAIT_INTO(self->text, bide_ready(const char *, "text"));
    AWAIT_INTO(self->function, bide_ready(int (*)(int), abs));
    AWAIT_INTO(self->real, bide_ready(long double, 0.5L));
    AWAIT_INTO(self->truth, bide_ready(bool, true));
    AWAIT_INTO(self->inner, bide_ready(BIDE_FUTURE(int), bide_ready(int, -4)));
    AWAIT_INTO(self->n, self->inner);
    ck_assert(self->truth && self->real == 0.5L);
    ASYNC_RETURN((struct point){self->function(self->n), self->text[1]});
    ASYNC_END;
}

TEST(any_object_type_can_be_a_value)
{
    struct point point = {0};
    ASSERT_OK(FINISH(ASYNC_CALL(shapes), &point));
    ck_assert(point.x == 4 && point.y == 'e');
}

TEST(a_handle_is_one_pointer_and_a_move_leaves_null)
{
    BIDE_FUTURE(int) future = bide_ready(int, 1);
    ck_assert_uint_eq(sizeof future, sizeof(void *));
    BIDE_FUTURE(int) moved = bide_move(future);
    ck_assert(future == NULL);
    bide_future_drop(future);
    ASSERT_ERROR(FINISH(future, NULL), BIDE_ERR_INVALID);
    ASSERT_GIVES(moved, 1);
}
