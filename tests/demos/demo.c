#include "demo.h"

demo start_demo(const char **argv)
{
    static char path[4096];
    ck_assert_msg(getenv("BIDE_BIN"), "BIDE_BIN must name the folder with the demos");
    snprintf(path, sizeof path, "%s/%s", getenv("BIDE_BIN"), argv[0]);
    argv[0] = path;
    demo started = {NULL, NULL, ""};
    bide_process_options options = {.output = &started.output, .errors_to_output = true};
    ASSERT_OK(bide_process_start(argv, &options, &started.process));
    return started;
}

void expect_line(bide_executor *loop, demo *running, const char *part)
{
    ASSERT_OK(
        RUN(loop, bide_read_line(running->output, running->line, sizeof running->line), NULL));
    ASSERT_CONTAINS(running->line, part);
}

void expect_exit(bide_executor *loop, demo *running, int code)
{
    bide_exit_status status;
    ASSERT_OK(RUN(loop, bide_process_wait(running->process), &status));
    ck_assert_int_eq(status.code, code);
    bide_stream_drop(running->output);
    bide_process_drop(running->process);
}

void expect_refusal(const char *name, const char *first, const char *second, const char *reason,
                    int code)
{
    bide_executor *loop = bide_loop_new(NULL);
    demo refusing = START_DEMO(name, first, second);
    expect_line(loop, &refusing, reason);
    expect_exit(loop, &refusing, code);
    bide_executor_drop(loop);
}
