/* Results: empty, a value or an error. */
#include "core/probe.h"

TEST(an_empty_result_has_nothing_to_take)
{
    int place = 5;
    bide_result result = bide_result_into(&place);
    ck_assert(bide_result_is_empty(&result) && !bide_result_has_value(&result));
    ck_assert_ptr_null(bide_result_error(&result));
    ck_assert_ptr_null(bide_result_value(&result, int));
    ASSERT_ERROR(bide_result_take(&result, &place), BIDE_ERR_INVALID);
    ck_assert_int_eq(place, 5);
    bide_result_drop(NULL);
}

TEST(taking_a_value_empties_the_result_and_hands_the_value_over)
{
    int count = 0;
    int *place = NULL;
    int *taken = NULL;
    bide_result result = bide_result_into(&place);
    ck_assert_int_eq(bide_result_set_owned(&result, int *, &count, count_destruction), BIDE_READY);
    ck_assert_ptr_eq(*bide_result_value(&result, int *), &count);
    ASSERT_OK(bide_result_take(&result, &taken));
    ck_assert(taken == &count && bide_result_is_empty(&result));
    bide_result_drop(&result);
    ck_assert_int_eq(count, 0);
}

TEST(taking_the_error_of_a_value_destroys_the_value)
{
    int count = 0;
    int *place = NULL;
    bide_result result = bide_result_into(&place);
    bide_result_set_owned(&result, int *, &count, count_destruction);
    ASSERT_OK(bide_result_take_error(&result));
    ck_assert_int_eq(count, 1);
}

TEST(a_discarding_result_destroys_on_arrival)
{
    int count = 0;
    bide_result result = bide_result_discard();
    bide_result_set_owned(&result, int *, &count, count_destruction);
    ck_assert(count == 1 && bide_result_has_value(&result));
    ck_assert_ptr_null(bide_result_value(&result, int *));
    bide_result_drop(&result);
    ck_assert_int_eq(count, 1);
}

TEST(an_error_leaves_the_place_and_the_result_can_be_used_again)
{
    int place = 5;
    bide_result result = bide_result_into(&place);
    bide_result_set_error(&result, test_error(1));
    ck_assert_int_eq(bide_error_code(bide_result_error(&result)), 1);
    ASSERT_TEST_ERROR(bide_result_take(&result, &place), 1);
    ck_assert_int_eq(place, 5);

    bide_result_set_error(&result, NULL);
    ASSERT_ERROR(bide_result_take_error(&result), BIDE_ERR_INVALID);
    bide_result_set_value(&result, int, 6);
    ASSERT_OK(bide_result_take(&result, &place));
    ck_assert_int_eq(place, 6);
}

TEST(a_value_of_another_size_panics)
{
    char place = 0;
    bide_result result = bide_result_into(&place);
    ASSERT_PANICS("the types differ", bide_result_set_value(&result, int, 1));
    bide_result_set_value(&result, char, 'a');
    ASSERT_PANICS("the types differ", (void)bide_result_value(&result, int));
}

TEST(setting_a_result_twice_panics)
{
    int place = 0;
    bide_result result = bide_result_into(&place);
    bide_result_set_value(&result, int, 1);
    ASSERT_PANICS("set twice", bide_result_set_error(&result, test_error(1)));
}
