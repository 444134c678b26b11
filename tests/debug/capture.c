#include "debug/capture.h"

#include <unistd.h>

static char captured[1 << 20];
static FILE *stderr_copy;
static int real_stderr;

static const char *read_and_close(FILE *file)
{
    rewind(file);
    captured[fread(captured, 1, sizeof captured - 1, file)] = '\0';
    (void)fclose(file);
    return captured;
}

const char *dump_of(bide_executor *executor)
{
    FILE *file = fmemopen(captured, sizeof captured, "w");
    bide_executor_dump(executor, file);
    (void)fclose(file);
    return captured;
}

void capture_stderr(void)
{
    stderr_copy = tmpfile();
    ck_assert_ptr_nonnull(stderr_copy);
    real_stderr = dup(STDERR_FILENO);
    dup2(fileno(stderr_copy), STDERR_FILENO);
}

const char *captured_stderr(void)
{
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    return read_and_close(stderr_copy);
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void settle(bide_executor *loop)
{
    ASSERT_OK(bide_block_on(loop, bide_sleep(BIDE_NS(1)), NULL));
}
