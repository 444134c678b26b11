/* What a whole program sees: how many threads it has, the real resolver, and a lack of memory. */
#include "io/fixture.h"

struct chores {
    bide_listener *listener;
    bide_stream *client, *server, *output;
    bide_udp *udp;
    bide_signal *signal;
    bide_pollset *set;
    bide_process *child;
    bide_address address;
    char line[32];
};

static bide_error *set_up(struct chores *self)
{
    bide_error *error = bide_tcp_listen("127.0.0.1", 0, &self->listener);
    if (!error)
        error = bide_udp_bind("127.0.0.1", 0, &self->udp);
    if (!error)
        error = bide_address_parse("127.0.0.1", bide_udp_port(self->udp), &self->address);
    if (!error)
        error = bide_signal_watch(SIGUSR1, &self->signal);
    if (!error && !(self->set = bide_pollset_new()))
        error = bide_error_new(&bide_own_domain, BIDE_ERR_NO_MEMORY, "no pollset");
    if (!error)
        error = bide_pollset_watch(self->set, bide_udp_fd(self->udp), BIDE_READABLE);
    if (!error)
        error = bide_process_start((const char *[]){"echo", "child", NULL},
                                   &(bide_process_options){.output = &self->output}, &self->child);
    return error;
}

/* One of everything that needs no helper thread. */
ASYNC(bide_unit, chores)
{
    ASYNC_BEGIN;
    {
        bide_error *error = set_up(self);
        if (error)
            ASYNC_FAIL(error);
    }
    AWAIT(bide_try_join(
        bide_into(&self->server, bide_accept(self->listener)),
        bide_into(&self->client,
                  bide_tcp_connect("127.0.0.1", bide_listener_port(self->listener)))));
    AWAIT(bide_try_join(bide_read_line(self->server, self->line, sizeof self->line),
                        bide_write_format(self->client, "%d\n", 1)));
    AWAIT(bide_write_all_vectored(self->client, (struct iovec[]){{"a", 1}, {"b", 1}}, 2));
    AWAIT(bide_try_join(bide_pollset_next(self->set),
                        bide_wait_fd(bide_udp_fd(self->udp), BIDE_READABLE),
                        bide_udp_send(self->udp, "x", 1, &self->address)));
    AWAIT(bide_udp_receive(self->udp, self->line, 1));
    raise(SIGUSR1);
    AWAIT(bide_signal_wait(self->signal));
    AWAIT(bide_try_join(bide_read_line(self->output, self->line, sizeof self->line),
                        bide_process_wait(self->child)));
    ASYNC_FINALLY;
    bide_process_drop(self->child);
    bide_pollset_drop(self->set);
    bide_signal_drop(self->signal);
    bide_udp_drop(self->udp);
    bide_stream_drop(self->output);
    bide_stream_drop(self->server);
    bide_stream_drop(self->client);
    bide_listener_drop(self->listener);
    ASYNC_END;
}

/* This comes first: where all tests share a process, the later ones start helpers. */
TEST(numeric_addresses_and_no_files_keep_a_daemon_at_one_thread)
{
    size_t at_start = thread_count(); /* 1, unless an emulator or a sanitizer has its own */
    bide_executor *loop = loop_or_pool(0);
    ASSERT_OK(RUN(loop, ASYNC_CALL(chores), NULL));
    ck_assert_uint_eq(thread_count(), at_start);

    /* A helper would have shown: it stays for a while after its job. */
    ASSERT_OK(RUN(loop, bide_file_open("/dev/null", O_RDONLY, 0), NULL));
    ck_assert_uint_gt(thread_count(), at_start);
    bide_executor_drop(loop);
}

TEST_EACH(localhost_is_found_by_the_systems_resolver, ON_BOTH)
{
    bide_executor *executor = loop_or_pool(_i);
    bide_addresses found;
    bide_address expected;
    ASSERT_OK(RUN(executor, bide_resolve("localhost", 7), &found));
    ASSERT_OK(bide_address_parse("127.0.0.1", 7, &expected));
    bool has_it = false;
    for (size_t i = 0; i < found.count; i++)
        has_it |= bide_address_equal(&found.items[i], &expected);
    ck_assert(has_it);
    bide_executor_drop(executor);
}

TEST(whichever_allocation_fails_the_error_says_so_and_nothing_leaks)
{
    for (size_t n = 1;; n += under_valgrind() ? 5 : 1) {
        fail_allocation(n);
        bide_executor *loop = bide_loop_new(NULL);
        bide_error *error = loop ? RUN(loop, ASYNC_CALL(chores), NULL) : NULL;
        bide_executor_drop(loop);
        bool failed = allocation_failed();
        fail_allocation(0);
        if (!failed) {
            ASSERT_OK(error);
            ck_assert_uint_gt(n, 30);
            break;
        }
        if (loop)
            ASSERT_ERROR(error, BIDE_ERR_NO_MEMORY);
    }
}
