/* bide_chat, as its users see it. */
#include "demo.h"

#include <errno.h>
#include <signal.h>

enum { MAX_INPUT = 512, MAX_IN_ROOM = 50, MAX_CLIENTS = 1000 };

static bide_executor *loop;
static demo server;
static int port;
static char heard[2048];

/* A limit that no test reaches. */
#define A_DAY "86400"

static void start_server(const char *idle_seconds, const char *drain_seconds)
{
    loop = bide_loop_new(NULL);
    server = START_DEMO("bide_chat", "0", idle_seconds, drain_seconds);
    expect_line(loop, &server, "listening on 127.0.0.1:");
    port = (int)strtol(strchr(server.line, ':') + 1, NULL, 10);
}

static void expect_stop(const char *report)
{
    expect_line(loop, &server, report);
    expect_exit(loop, &server, 0);
    bide_executor_drop(loop);
}

static void stop_server(void)
{
    ASSERT_OK(bide_process_kill(server.process, SIGTERM));
    expect_stop("clients cut off: 0");
}

static const char *hear(bide_stream *client)
{
    ASSERT_OK(RUN(loop, bide_read_line(client, heard, sizeof heard), NULL));
    return heard;
}

#define EXPECT(client, line) ck_assert_str_eq(hear(client), line)
#define SEND(client, ...) ASSERT_OK(RUN(loop, bide_write_format(client, __VA_ARGS__), NULL))
#define ASK(client, line, reply)    \
    do {                            \
        SEND(client, "%s\n", line); \
        EXPECT(client, reply);      \
    } while (0)

static void expect_end(bide_stream *client)
{
    ASSERT_ERROR(RUN(loop, bide_read_line(client, heard, sizeof heard), NULL), BIDE_ERR_END);
    bide_stream_drop(client);
}

static void expect_farewell(bide_stream *client, const char *farewell)
{
    EXPECT(client, farewell);
    expect_end(client);
}

static bide_stream *arrive(void)
{
    bide_stream *client = NULL;
    ASSERT_OK(RUN(loop, bide_tcp_connect("127.0.0.1", port), &client));
    ASSERT_CONTAINS(hear(client), "* welcome");
    return client;
}

/* Leaves the reply to its /join in `heard`. */
static bide_stream *enter(const char *nick, const char *room)
{
    bide_stream *client = arrive();
    SEND(client, "/nick %s\r\n/join %s\r\n", nick, room);
    ASSERT_CONTAINS(hear(client), "* you are ");
    ASSERT_CONTAINS(hear(client), room);
    return client;
}

/* Says more than the sockets and the outbox of a client that does not read can hold. */
static int flood(bide_stream *speaker)
{
    enum { LINES = 2000, BATCH = 50 };
    for (int first = 0; first < LINES; first += BATCH) {
        for (int i = first; i < first + BATCH; i++)
            SEND(speaker, "%0*d\n", MAX_INPUT, i);
        for (int i = first; i < first + BATCH; i++)
            ck_assert_int_eq(strtol(strchr(hear(speaker), ' '), NULL, 10), i);
    }
    return LINES;
}

TEST(text_and_news_reach_the_room_and_nobody_else)
{
    start_server(A_DAY, A_DAY);
    bide_stream *a = enter("a", "red"), *b = enter("b", "red"), *c = enter("c", "blue");
    EXPECT(a, "* b joined");
    ASK(a, "100%s %n sure", "<a> 100%s %n sure");
    EXPECT(b, "<a> 100%s %n sure");
    ASK(c, "/who", "* in blue: c");
    ASK(b, "/nick bee", "* you are bee");
    EXPECT(a, "* b is now bee");
    ASK(a, "/who", "* in red: bee a");

    ASK(b, "/join blue", "* you are in blue");
    EXPECT(a, "* bee left");
    EXPECT(c, "* bee joined");
    ASK(c, "/leave", "* you left blue");
    EXPECT(b, "* c left");
    ASK(c, "/join red", "* you are in red");
    EXPECT(a, "* c joined");
    SEND(c, "/quit\nunread\n");
    expect_farewell(c, "* bye");
    EXPECT(a, "* c left");

    ASSERT_OK(bide_stream_close_write(b));
    expect_farewell(b, "* bye");
    ASK(a, "/nick bee", "* you are bee");
    SEND(a, "/quit\n");
    expect_farewell(a, "* bye");
    stop_server();
}

TEST(bad_lines_are_refused_and_the_session_goes_on)
{
    start_server(A_DAY, A_DAY);
    bide_stream *a = arrive(), *b = enter("b", "blue");
    ASK(a, "/join red", "! choose a /nick first");
    ASK(a, "/nick b", "! b is taken");
    const char *bad_names[] = {"/nick", "/nick a b", "/nick %n", "/nick seventeen-letters"};
    for (size_t i = 0; i < COUNT_OF(bad_names); i++)
        ASK(a, bad_names[i], "! a name has 1 to 16 letters, digits, - or _");
    ASK(a, "/nick just-sixteen-now", "* you are just-sixteen-now");
    ASK(a, "hello", "! /join a room first");
    ASK(a, "/who", "! /join a room first");
    SEND(a, "/nickname\n");
    ASSERT_CONTAINS(hear(a), "! the commands are");

    ASK(b, "/join blue", "! you are in blue already");
    ASK(b, "x\r* forged", "! no control characters, please");
    SEND(b, "/quit%cx\n", 0);
    EXPECT(b, "! no control characters, please");
    SEND(b, "%0*d\n%0*d\n%0*d\n", MAX_INPUT + 1, 0, 50000, 0, MAX_INPUT, 0);
    EXPECT(b, "! a line has at most 512 bytes");
    EXPECT(b, "! a line has at most 512 bytes");
    ck_assert_uint_eq(strlen(hear(b)), strlen("<b> ") + MAX_INPUT);

    ASSERT_OK(bide_process_kill(server.process, SIGTERM));
    expect_farewell(a, "* the server is shutting down");
    expect_farewell(b, "* the server is shutting down");
    expect_stop("clients cut off: 0");
}

TEST(a_full_room_is_listed_whole_and_takes_nobody_else)
{
    start_server(A_DAY, A_DAY);
    bide_stream *clients[MAX_IN_ROOM + 1];
    for (int i = 0; i <= MAX_IN_ROOM; i++) {
        char nick[32];
        snprintf(nick, sizeof nick, "%016d", i);
        clients[i] = enter(nick, "the-longest-name");
    }
    ck_assert_str_eq(heard, "! the-longest-name is full");
    SEND(clients[MAX_IN_ROOM - 1], "/who\n");
    ck_assert_uint_eq(strlen(hear(clients[MAX_IN_ROOM - 1])),
                      strlen("* in the-longest-name:") + (size_t)MAX_IN_ROOM * 17);

    ASSERT_OK(bide_process_kill(server.process, SIGTERM));
    for (int i = 0; i <= MAX_IN_ROOM; i++) {
        while (strcmp(hear(clients[i]), "* the server is shutting down") != 0)
            ASSERT_CONTAINS(heard, " joined");
        bide_stream_drop(clients[i]);
    }
    expect_stop("clients cut off: 0");
}

TEST(a_client_too_many_waits_for_a_seat)
{
    start_server(A_DAY, A_DAY);
    bide_stream *clients[MAX_CLIENTS], *late = NULL;
    for (int i = 0; i < MAX_CLIENTS; i++)
        clients[i] = arrive();
    ASSERT_OK(RUN(loop, bide_tcp_connect("127.0.0.1", port), &late));
    ASSERT_ERROR(RUN(loop, bide_timeout(BIDE_MS(50), bide_read(late, heard, 1)), NULL),
                 BIDE_ERR_ELAPSED);
    SEND(clients[0], "/quit\n");
    expect_farewell(clients[0], "* bye");
    ASSERT_CONTAINS(hear(late), "* welcome");
    clients[0] = late;

    for (int i = 0; i < MAX_CLIENTS; i++) {
        SEND(clients[i], "/quit\n");
        expect_farewell(clients[i], "* bye");
    }
    stop_server();
}

TEST(a_slow_reader_stalls_nobody_and_learns_what_it_missed)
{
    start_server(A_DAY, A_DAY);
    bide_stream *speaker = enter("fast", "red"), *slow = enter("slow", "red");
    EXPECT(speaker, "* slow joined");
    long said = flood(speaker), next = 0, gaps = 0;
    while (next < said) {
        if (hear(slow)[0] == '<') {
            ck_assert_int_eq(strtol(strchr(heard, ' '), NULL, 10), next);
            next++;
        } else {
            ASSERT_CONTAINS(heard, "! you read too slowly, and missed ");
            next += strtol(strpbrk(heard, "123456789"), NULL, 10);
            gaps++;
        }
    }
    ck_assert_int_eq(next, said);
    ck_assert_int_gt(gaps, 0);

    ASK(slow, "back", "<slow> back");
    EXPECT(speaker, "<slow> back");
    SEND(speaker, "/quit\n");
    expect_farewell(speaker, "* bye");
    EXPECT(slow, "* fast left");
    SEND(slow, "/quit\n");
    expect_farewell(slow, "* bye");
    stop_server();
}

TEST(a_reset_connection_is_reported_and_leaves_its_room)
{
    start_server(A_DAY, A_DAY);
    bide_stream *a = enter("a", "red"), *b = enter("b", "red");
    EXPECT(a, "* b joined");
    ASSERT_OK(bide_socket_set(bide_stream_fd(b), BIDE_SOCKET_RESET_ON_CLOSE, 1));
    bide_stream_drop(b);
    EXPECT(a, "* b left");
    expect_line(loop, &server, strerror(ECONNRESET));
    SEND(a, "/quit\n");
    expect_farewell(a, "* bye");
    stop_server();
}

TEST(the_idle_limit_counts_from_the_last_whole_line)
{
    start_server("1", A_DAY);
    bide_instant active = bide_now();
    bide_stream *client = arrive();
    ASSERT_OK(RUN(loop, bide_sleep(BIDE_MS(50)), NULL));
    bide_instant spoke = bide_now();
    SEND(client, "/nick a\nhalf a li");
    /* If this process was held up, the line came too late and the limit counts from the arrival. */
    if (strcmp(hear(client), "* you are a") == 0) {
        active = spoke;
        hear(client);
    }
    ck_assert_str_eq(heard, "* you were idle for too long");
    ck_assert_int_ge(bide_instant_since(bide_now(), active).ns, BIDE_SEC(1).ns);
    expect_end(client);
    stop_server();
}

/* The wait ends at its deadline, then at a second signal. */
TEST_EACH(a_shutdown_refuses_newcomers_and_cuts_off_who_does_not_read, 2)
{
    start_server(A_DAY, _i ? A_DAY : "1");
    bide_stream *speaker = enter("fast", "red"), *stuck = enter("stuck", "red");
    EXPECT(speaker, "* stuck joined");
    flood(speaker);

    bide_instant signalled = bide_now();
    ASSERT_OK(bide_process_kill(server.process, SIGINT));
    EXPECT(speaker, "* the server is shutting down");
    ASSERT_ERRNO(RUN(loop, bide_tcp_connect("127.0.0.1", port), NULL), ECONNREFUSED);
    if (_i)
        ASSERT_OK(bide_process_kill(server.process, SIGINT));
    expect_line(loop, &server, "clients cut off: 2");
    ck_assert(_i || bide_instant_since(bide_now(), signalled).ns >= BIDE_SEC(1).ns);
    expect_exit(loop, &server, 0);
    bide_stream_drop(speaker);
    bide_stream_drop(stuck);
    bide_executor_drop(loop);
}

TEST(bad_arguments_and_a_taken_port_are_explained)
{
    expect_refusal("bide_chat", "80x", NULL, "PORT must be a number from 0 to 65535, not \"80x\"",
                   2);
    expect_refusal("bide_chat", "65536", NULL, "PORT", 2);
    expect_refusal("bide_chat", "", NULL, "PORT", 2);
    expect_refusal("bide_chat", "0", "0", "IDLE_SECONDS", 2);

    start_server(A_DAY, A_DAY);
    char taken[16];
    snprintf(taken, sizeof taken, "%d", port);
    expect_refusal("bide_chat", taken, NULL, strerror(EADDRINUSE), 1);
    stop_server();
}
