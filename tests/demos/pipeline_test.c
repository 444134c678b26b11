/* bide_pipeline, as a user runs it. */
#include "demo.h"

#include <unistd.h>

/* Writes `text` that many times to a new file, and puts its name in `path`. */
static void make_file(char *path, const char *text, int times)
{
    FILE *file = fdopen(mkstemp(path), "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < times; i++)
        ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

/* Runs the demo on two files, whose lines may come in either order. */
static void expect_run(const char *first, const char *second, const char *const lines[3], int code)
{
    bide_executor *loop = bide_loop_new(NULL);
    demo running = START_DEMO("bide_pipeline", first, second);
    expect_line(loop, &running, "");
    int seen = strstr(running.line, lines[0]) ? 0 : 1;
    ASSERT_CONTAINS(running.line, lines[seen]);
    expect_line(loop, &running, lines[!seen]);
    expect_line(loop, &running, lines[2]);
    expect_exit(loop, &running, code);
    bide_executor_drop(loop);
}

/* The checksums are those that zlib gives. */
TEST(it_prints_the_checksum_of_each_file)
{
    char digits[] = "/tmp/bide_digits_XXXXXX";
    char letters[] = "/tmp/bide_letters_XXXXXX";
    make_file(digits, "123456789", 1);
    make_file(letters, "aaaaaaaaaa", 100000);
    expect_run(digits, letters,
               (const char *[]){"cbf43926 9 /tmp/bide_digits_",
                                "dc25bfbc 1000000 /tmp/bide_letters_",
                                "2 read, 1000009 bytes, 0 failed"},
               0);
    unlink(digits);
    unlink(letters);
}

TEST(a_missing_file_is_reported_and_the_other_is_read)
{
    expect_run("/no/such/file", "/dev/null",
               (const char *[]){"/no/such/file: No such file", "00000000 0 /dev/null",
                                "1 read, 0 bytes, 1 failed"},
               1);
}

TEST(a_file_that_cannot_be_read_is_reported)
{
    expect_refusal("bide_pipeline", "/", NULL, "/: Is a directory", 1);
}

TEST(it_needs_a_file)
{
    expect_refusal("bide_pipeline", NULL, NULL, "usage", 2);
}
