/* Prints the CRC-32 and the size of each file. One chain for each does the work on a pool, and
 * brings the result back to the main thread's loop, where printing and counting need no lock. */
#include <bide/bide.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct checksum {
    const char *path;
    uint32_t crc;
    uint64_t size;
};

/* Only the loop's thread touches these. */
struct totals {
    size_t files, failures;
    uint64_t bytes;
};

/* The CRC of gzip and PNG, without its final inversion. */
static uint32_t add_to_crc(uint32_t crc, const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = (crc >> 1) ^ (crc & 1 ? 0xEDB88320U : 0);
    }
    return crc;
}

/* It blocks, which is harmless on a pool that has nothing else to do. */
BIDE_ON_VALUE(struct checksum, read_file, const char *, path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return bide_error_from_errno(errno, "%s", path);
    unsigned char block[1 << 16];
    uint32_t crc = UINT32_MAX;
    uint64_t size = 0;
    for (size_t got = 0; (got = fread(block, 1, sizeof block, file)) > 0; size += got)
        crc = add_to_crc(crc, block, got);
    bide_error *error = ferror(file) ? bide_error_from_errno(errno, "%s", path) : NULL;
    (void)fclose(file);
    *out = (struct checksum){path, ~crc, size};
    return error;
}

BIDE_ON_VALUE(bide_unit, print_checksum, struct checksum, sum)
{
    struct totals *totals = ctx;
    totals->files++;
    totals->bytes += sum.size;
    printf("%08" PRIx32 " %" PRIu64 " %s\n", sum.crc, sum.size, sum.path);
    *out = BIDE_UNIT;
    return NULL;
}

BIDE_ON_ERROR(bide_unit, report_failure)
{
    ((struct totals *)ctx)->failures++;
    (void)fflush(stdout);
    (void)fprintf(stderr, "bide_pipeline: %s\n", bide_error_message(error));
    *out = BIDE_UNIT;
    return NULL;
}

static bide_error *check_files(char **paths, size_t count, struct totals *totals)
{
    BIDE_TASK(bide_unit) *chains = calloc(count, sizeof *chains);
    bide_executor *loop = chains ? bide_loop_new(NULL) : NULL;
    bide_executor *pool = loop ? bide_pool_new(NULL) : NULL;
    bide_error *error = pool ? NULL : bide_error_from_errno(errno, "start");
    if (pool) {
        for (size_t i = 0; i < count; i++)
            chains[i] =
                ASYNC_CHAIN(bide_ready(const char *, paths[i]), VIA(pool), THEN(read_file),
                            VIA(loop), THEN(print_checksum, totals), CATCH(report_failure, totals));
        error = bide_block_on(loop, bide_join_all(chains, count, NULL, NULL), NULL);
    }
    bide_executor_drop(pool);
    bide_executor_drop(loop);
    free(chains);
    return error;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("usage: bide_pipeline FILE...\n", stderr);
        return 2;
    }
    struct totals totals = {0};
    bide_error *error = check_files(argv + 1, (size_t)argc - 1, &totals);
    if (error) {
        (void)fprintf(stderr, "bide_pipeline: %s\n", bide_error_message(error));
        bide_error_drop(error);
        return EXIT_FAILURE;
    }
    printf("%zu read, %" PRIu64 " bytes, %zu failed\n", totals.files, totals.bytes,
           totals.failures);
    return totals.failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
