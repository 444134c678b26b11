/* Runs the tests on a target for which there is Check's header but not its library. Each test gets
 * a process, as under Check. */
#include "support/fixture.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TESTS = 256, SECONDS_PER_TEST = 100 };

static struct {
    const TTest *test;
    int count;
} tests[MAX_TESTS];
static size_t test_count;

void test_register(const TTest *test, int count)
{
    if (test_count == MAX_TESTS)
        FAIL_AT(test->file, test->line, "more than %d tests in one suite", MAX_TESTS);
    tests[test_count].test = test;
    tests[test_count++].count = count;
}

void _mark_point(const char *file, int line)
{
    (void)file, (void)line;
}

void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...)
{
    (void)fprintf(stderr, "%s:%d: ", file, line);
    va_list arguments;
    va_start(arguments, msg);
    (void)(msg ? vfprintf(stderr, msg, arguments) : fputs(expr, stderr));
    va_end(arguments);
    (void)fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

static bool passes(const TTest *test, int round)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_PER_TEST);
        leaks_begin();
        test->fn(round);
        leaks_check();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        (void)fprintf(stderr, "%s:%d failed with wait status %d\n", test->name, round, status);
    return status == 0;
}

int main(int argc, char **argv)
{
    leaks_install();
    int ran = 0;
    int failed = 0;
    for (size_t i = 0; i < test_count; i++)
        if (argc == 1 || strcmp(argv[1], tests[i].test->name) == 0)
            for (int round = 0; round < tests[i].count; round++, ran++)
                failed += !passes(tests[i].test, round);
    printf("Checks: %d, Failures: %d\n", ran, failed);
    return ran > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
