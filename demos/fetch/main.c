/* bide_fetch URL...: concurrent libcurl transfers, awaited from coroutines, inside a libuv loop.
 *
 * It prints the status and the size of each as it ends, and exits with 1 if any gave no response.
 */
#include "transfers.h"

#include <bide/adapters/libuv.h>

#include <signal.h>
#include <stdio.h>

enum { AT_ONCE = 32, SECONDS_EACH = 60 };

static transfers all;
static size_t responses;

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature */
static size_t count_bytes(char *bytes, size_t size, size_t count, void *total)
{
    (void)bytes;
    *(uint64_t *)total += size * count;
    return size * count;
}

struct fetch {
    const char *url;
    CURL *easy;
    uint64_t bytes;
    long status;
};

ASYNC(bide_unit, fetch)
{
    ASYNC_BEGIN;
    self->easy = curl_easy_init();
    curl_easy_setopt(self->easy, CURLOPT_URL, self->url);
    curl_easy_setopt(self->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(self->easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(self->easy, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, count_bytes);
    curl_easy_setopt(self->easy, CURLOPT_WRITEDATA, &self->bytes);
    AWAIT_TRY(bide_timeout(BIDE_SEC(SECONDS_EACH), transfers_perform(&all, self->easy)));
    if (ASYNC_ERROR) {
        (void)fprintf(stderr, "bide_fetch: %s: %s\n", self->url, bide_error_message(ASYNC_ERROR));
    } else {
        curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &self->status);
        printf("%ld %llu bytes %s\n", self->status, (unsigned long long)self->bytes, self->url);
        responses++;
    }
    ASYNC_FINALLY;
    curl_easy_cleanup(self->easy);
    ASYNC_END;
}

static BIDE_FUTURE(size_t) fetch_all(char **urls, size_t count)
{
    BIDE_FUTURE(bide_unit) *fetches = calloc(count, sizeof *fetches);
    if (!fetches)
        return bide_failed(size_t, bide_error_from_errno(ENOMEM, "cannot start"));
    for (size_t i = 0; i < count; i++)
        fetches[i] = ASYNC_CALL(fetch, .url = urls[i]);
    BIDE_FUTURE(size_t) whole =
        bide_select(bide_join_limited(fetches, count, AT_ONCE, NULL, NULL), transfers_drive(&all));
    free(fetches);
    return whole;
}

/* An ordinary libuv callback, which reaches into the coroutines. */
static void on_interrupt(uv_signal_t *watch, int number)
{
    (void)number;
    bide_task_abort((BIDE_TASK(size_t))watch->data);
}

static bide_error *run(bide_executor *loop, uv_loop_t *host, char **urls, size_t count)
{
    bide_error *error = bide_libuv_attach(loop, host);
    if (error)
        return error;
    BIDE_TASK(size_t) task = bide_spawn(loop, fetch_all(urls, count));

    static uv_signal_t interrupt;
    uv_signal_init(host, &interrupt);
    interrupt.data = task;
    uv_signal_start(&interrupt, on_interrupt, SIGINT);
    uv_unref((uv_handle_t *)&interrupt);

    uv_run(host, UV_RUN_DEFAULT); /* the task keeps it running */
    uv_close((uv_handle_t *)&interrupt, NULL);
    return bide_task_join(task, NULL);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        (void)fputs("usage: bide_fetch URL...\n", stderr);
        return 2;
    }
    size_t count = (size_t)argc - 1;
    uv_loop_t *host = uv_default_loop();
    bide_executor *loop = bide_loop_new(NULL);
    if (!host || !loop || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK ||
        !transfers_open(&all)) {
        (void)fputs("bide_fetch: cannot start libuv, bide or libcurl\n", stderr);
        return 1;
    }

    bide_error *error = run(loop, host, argv + 1, count);
    if (error)
        (void)fprintf(stderr, "bide_fetch: %s\n", bide_error_message(error));
    bide_error_drop(error);

    bide_executor_drop(loop);
    uv_run(host, UV_RUN_DEFAULT); /* closes the handles */
    uv_loop_close(host);
    transfers_close(&all);
    curl_global_cleanup();
    return responses == count ? 0 : 1;
}
