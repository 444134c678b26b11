/* hiredis, awaited through bide_wait_fd, against a redis-server of the test's own. It reads 16 KiB
 * for each event, so a wait that reported only edges would stall in a large reply. */
#include "support/executors.h"

#include <hiredis/hiredis.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VALUE_SIZE = 6 << 20 };

typedef struct server {
    pid_t pid;
    int port;
    FILE *log;
} server;

static server start_server(void)
{
    bide_listener *listener = NULL;
    ASSERT_OK(bide_tcp_listen("127.0.0.1", 0, &listener));
    server made = {.port = bide_listener_port(listener)};
    bide_listener_drop(listener);

    char text[512];
    int ends[2];
    ck_assert_int_gt(snprintf(text, sizeof text, "%d", made.port), 0);
    ck_assert_int_eq(pipe(ends), 0);
    made.pid = fork();
    if (made.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that fails leaves no server behind */
        dup2(ends[1], STDOUT_FILENO);
        execlp("redis-server", "redis-server", "--bind", "127.0.0.1", "--port", text, "--save", "",
               (char *)NULL);
        _exit(127);
    }
    close(ends[1]);
    made.log = fdopen(ends[0], "r");
    do
        ck_assert_msg(fgets(text, sizeof text, made.log), "redis-server ended: %s", text);
    while (!strstr(text, "Ready to accept connections"));
    return made;
}

static void stop_server(server running)
{
    kill(running.pid, SIGKILL);
    waitpid(running.pid, NULL, 0);
    ck_assert_int_eq(fclose(running.log), 0);
}

BIDE_DESTRUCTOR(free_reply, redisReply *, reply)
{
    freeReplyObject(reply);
}

struct next_reply {
    redisContext *redis;
    void *reply;
    int is_sent;
};

ASYNC(redisReply *, next_reply)
{
    ASYNC_BEGIN;
    while (redisBufferWrite(self->redis, &self->is_sent) == REDIS_OK && !self->is_sent)
        AWAIT(bide_wait_fd(self->redis->fd, BIDE_WRITABLE));
    while (!self->redis->err && redisGetReplyFromReader(self->redis, &self->reply) == REDIS_OK) {
        if (self->reply)
            ASYNC_RETURN_OWNED((redisReply *)self->reply, free_reply);
        AWAIT(bide_wait_fd(self->redis->fd, BIDE_READABLE));
        redisBufferRead(self->redis);
    }
    ASYNC_FAIL(bide_error_new(&test_domain, self->redis->err, "%s", self->redis->errstr));
    ASYNC_END;
}

TEST_EACH(a_value_of_several_megabytes_goes_there_and_back, 2)
{
    server running = start_server();
    bide_executor *executor = loop_or_pool(_i);
    redisContext *redis = redisConnectNonBlock("127.0.0.1", running.port);
    size_t size = scaled(VALUE_SIZE);
    char *value = malloc(size);
    for (size_t i = 0; i < size; i++)
        value[i] = (char)(i % 251);

    redisReply *reply = NULL;
    redisAppendCommand(redis, "SET key %b", value, size);
    redisAppendCommand(redis, "GET key");
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(next_reply, .redis = redis), NULL));
    ASSERT_OK(bide_block_on(executor, ASYNC_CALL(next_reply, .redis = redis), &reply));
    ck_assert_uint_eq(reply->len, size);
    ck_assert(memcmp(reply->str, value, size) == 0);
    free_reply(reply);

    redisAppendCommand(redis, "BLPOP nothing 0");
    ASSERT_ERROR(bide_block_on(executor,
                               bide_timeout(BIDE_MS(10), ASYNC_CALL(next_reply, .redis = redis)),
                               NULL),
                 BIDE_ERR_ELAPSED);
    stop_server(running);
    bide_error *error = bide_block_on(executor, ASYNC_CALL(next_reply, .redis = redis), NULL);
    ck_assert_ptr_eq(bide_error_domain(error), &test_domain);
    bide_error_drop(error);

    free(value);
    redisFree(redis);
    bide_executor_drop(executor);
}
