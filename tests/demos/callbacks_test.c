/* bide_callbacks, as a user runs it. */
#include "demo.h"

/* The last query would take an hour, and the demo waits for it, so its exit shows the cancel. */
TEST(it_reports_each_answer_and_cancels_the_query_that_takes_too_long)
{
    bide_executor *loop = bide_loop_new(NULL);
    demo running = START_DEMO("bide_callbacks");
    expect_line(loop, &running, "apple: 480 cents a dozen");
    expect_line(loop, &running, "pear: 660 cents a dozen");
    expect_line(loop, &running, "quince: not on sale");
    expect_line(loop, &running, "cancelling a query");
    expect_line(loop, &running, "durian: timed out");
    expect_exit(loop, &running, 0);
    bide_executor_drop(loop);
}

TEST(an_option_is_no_fruit)
{
    expect_refusal("bide_callbacks", "--help", NULL, "usage", 2);
}
