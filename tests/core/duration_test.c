/* Durations and instants saturate. */
#include "support/test.h"

#include <math.h>

#define ASSERT_NS(time, expected) ck_assert_int_eq((time).ns, expected)

TEST(any_arithmetic_type_makes_a_duration)
{
    int evaluations = 0;
    ASSERT_NS(BIDE_NS(++evaluations), 1);
    ASSERT_NS(BIDE_US((unsigned char)200), 200000);
    ASSERT_NS(BIDE_MS(-3), -3000000);
    ASSERT_NS(BIDE_SEC(4000000000U), 4000000000000000000);
    ASSERT_NS(BIDE_SEC(0.5), 500000000);
    ASSERT_NS(BIDE_MS(-0.25F), -250000);
    ASSERT_NS(BIDE_NS(INT64_MAX - 1), INT64_MAX - 1);
    ck_assert_int_eq(evaluations, 1);
}

TEST(a_duration_too_long_to_hold_is_the_longest)
{
    ASSERT_NS(BIDE_SEC(INT64_MAX / 1000), INT64_MAX);
    ASSERT_NS(BIDE_SEC(INT64_MIN / 1000), INT64_MIN);
    ASSERT_NS(BIDE_NS(UINT64_MAX), INT64_MAX);
    ASSERT_NS(BIDE_SEC(1e10), INT64_MAX);
    ASSERT_NS(BIDE_SEC(-INFINITY), INT64_MIN);
    ASSERT_PANICS("NaN", (void)BIDE_SEC(NAN));
}

TEST(arithmetic_is_exact_within_the_limits)
{
    ASSERT_NS(bide_duration_add(BIDE_NS(5), BIDE_NS(-7)), -2);
    ASSERT_NS(bide_duration_sub(BIDE_NS(5), BIDE_NS(-7)), 12);
    ASSERT_NS(bide_duration_mul(BIDE_NS(5), -7), -35);
    ASSERT_NS(bide_instant_add((bide_instant){5}, BIDE_NS(7)), 12);
    ASSERT_NS(bide_instant_since((bide_instant){5}, (bide_instant){7}), -2);
}

TEST(arithmetic_stops_at_the_limits)
{
    const bide_duration least = BIDE_NS(INT64_MIN);
    ASSERT_NS(bide_duration_add(BIDE_FOREVER, BIDE_NS(1)), INT64_MAX);
    ASSERT_NS(bide_duration_add(least, BIDE_NS(-1)), INT64_MIN);
    ASSERT_NS(bide_duration_sub(BIDE_NS(0), least), INT64_MAX);
    ASSERT_NS(bide_duration_sub(least, BIDE_NS(1)), INT64_MIN);
    ASSERT_NS(bide_duration_mul(least, -1), INT64_MAX);
    ASSERT_NS(bide_duration_mul(BIDE_FOREVER, -2), INT64_MIN);
    ASSERT_NS(bide_instant_add((bide_instant){1}, BIDE_FOREVER), INT64_MAX);
    ASSERT_NS(bide_instant_since((bide_instant){INT64_MAX}, (bide_instant){-1}), INT64_MAX);
}
