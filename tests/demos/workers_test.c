/* bide_workers, as a user runs it. */
#include "demo.h"

#include <signal.h>

enum { BLOCK = 1000, CAPACITY = 4 };

/* By a sieve, where the demo divides. Every fortieth job fails. */
static long primes_of_jobs(long jobs)
{
    long end = jobs * BLOCK;
    long primes = 0;
    bool *composite = calloc((size_t)end + 1, sizeof *composite);
    ck_assert_ptr_nonnull(composite);
    for (long number = 2; number < end; number++) {
        if (composite[number])
            continue;
        primes += (number / BLOCK + 1) % 40 != 0;
        for (long multiple = 2 * number; multiple < end; multiple += number)
            composite[multiple] = true;
    }
    free(composite);
    return primes;
}

/* Checks the rest of the output, of which `failures` lines are read. Returns the jobs fed. */
static long expect_every_job_accounted_for(bide_executor *loop, demo *running, long workers,
                                           long failures)
{
    for (expect_line(loop, running, "job"); !strstr(running->line, "jobs fed"); failures++) {
        ASSERT_CONTAINS(running->line, "gave up after 3 attempts");
        expect_line(loop, running, "job");
    }
    long fed = strtol(running->line, NULL, 10);
    ck_assert_int_eq(failures, fed / 40);
    ASSERT_CONTAINS(running->line, "at most ");
    long under_way = strtol(strstr(running->line, "at most ") + strlen("at most "), NULL, 10);
    ck_assert_int_le(under_way, CAPACITY + workers + CAPACITY);

    char expected[sizeof running->line];
    snprintf(expected, sizeof expected,
             "%ld jobs fed, %ld done, %ld failed, %ld retries, at most %ld under way, %ld primes",
             fed, fed - failures, failures, fed / 5 + failures, under_way, primes_of_jobs(fed));
    ck_assert_str_eq(running->line, expected);
    expect_exit(loop, running, 0);
    return fed;
}

TEST_EACH(every_job_is_done_or_given_up_and_few_are_under_way, 2)
{
    bide_executor *loop = bide_loop_new(NULL);
    demo workers = START_DEMO("bide_workers", _i ? "130" : NULL, "1");
    expect_line(loop, &workers, _i ? "130 jobs for 1 workers" : "100 jobs for 4 workers");
    ck_assert_int_eq(expect_every_job_accounted_for(loop, &workers, _i ? 1 : 4, 0), _i ? 130 : 100);
    bide_executor_drop(loop);
}

TEST_EACH(a_signal_stops_the_feed_and_the_jobs_under_way_finish, 2)
{
    bide_executor *loop = bide_loop_new(NULL);
    demo workers = START_DEMO("bide_workers", "1000000", "3");
    expect_line(loop, &workers, "1000000 jobs for 3 workers");
    expect_line(loop, &workers, "gave up");
    ASSERT_OK(bide_process_kill(workers.process, _i ? SIGINT : SIGTERM));
    ck_assert_int_lt(expect_every_job_accounted_for(loop, &workers, 3, 1), 1000000);
    bide_executor_drop(loop);
}

TEST(bad_arguments_are_explained)
{
    expect_refusal("bide_workers", "0", NULL, "usage", 2);
    expect_refusal("bide_workers", "ten", NULL, "usage", 2);
    expect_refusal("bide_workers", "10", "101", "usage", 2);
}
