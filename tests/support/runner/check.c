/* Runs the tests that registered themselves, or the one that the argument names. */
#include "support/fixture.h"

/* This ends a hang and measures nothing: how long threads take to hand over depends on the load. */
enum { SECONDS_PER_TEST = 100 };

static Suite *suite;

void test_register(const TTest *test, int count)
{
    if (!suite)
        suite = suite_create(test->file);
    TCase *alone = tcase_create(test->name);
    tcase_add_checked_fixture(alone, leaks_begin, leaks_check);
    tcase_set_timeout(alone, SECONDS_PER_TEST);
    tcase_add_loop_test(alone, test, 0, count);
    suite_add_tcase(suite, alone);
}

int main(int argc, char **argv)
{
    leaks_install();
    SRunner *runner = srunner_create(suite);
    srunner_run(runner, NULL, argc > 1 ? argv[1] : NULL, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
