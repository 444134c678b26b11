/* Who is here, and in which room. One loop runs every session, so nothing needs a lock. */
#ifndef CHAT_H
#define CHAT_H

#include <bide/bide.h>

enum {
    MAX_CLIENTS = 1000, /* more wait to be accepted */
    MAX_IN_ROOM = 50,
    MAX_NAME = 16,       /* bytes in the name of a member or a room */
    MAX_INPUT = 512,     /* bytes in a client's line */
    OUTBOX_LINES = 128,  /* what a slow reader can cost in the program, */
    SOCKET_BYTES = 65536 /* and in the system, which would otherwise allow megabytes */
};

/* A line for a client, without its ending. It is a plain value, so nobody has to free it. */
struct line {
    char text[1024];
};

struct member {
    struct member *next;
    char nick[MAX_NAME + 1]; /* empty until one is chosen */
    char room[MAX_NAME + 1]; /* empty outside a room. A room exists while somebody is in it */
    BIDE_SENDER(struct line) outbox;
    size_t missed; /* lines that did not fit in the outbox */
};

struct chat {
    struct member *members;
    bide_duration idle_limit;
    bide_event *closing;
};

void chat_add(struct chat *chat, struct member *member);

/* Tells the member's room too. Does nothing for one that is not in the chat. */
void chat_remove(struct chat *chat, struct member *member);

/* Carries out a line of `length` bytes, and returns the reply. It never waits. */
struct line chat_obey(struct chat *chat, struct member *member, const char *input, size_t length);

struct line format_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
