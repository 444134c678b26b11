/* Socket addresses, and the sockets that are opened for them. */
#ifndef BIDE_IO_ADDRESS_H
#define BIDE_IO_ADDRESS_H

#include <bide/error.h>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct bide__address {
    socklen_t size;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
} bide__address;

/* Room for the longest path of a Unix socket, or an IPv6 address with its scope and port. */
enum { BIDE__ADDRESS_TEXT = sizeof(struct sockaddr_un) };

/* The errors of these three read "VERB WHAT: reason". */
bide_error *bide__check_endpoint(const char *verb, const char *host, int port);
bide_error *bide__address_parse(const char *verb, const char *host, int port,
                                bide__address *address);
bide_error *bide__address_from_path(const char *verb, const char *path, bide__address *address);

void bide__address_set_port(bide__address *address, int port);

/* 0 for a Unix socket. */
int bide__address_port(const bide__address *address);

/* "127.0.0.1:80", "[::1]:80" or a path. Returns `text`. */
char *bide__address_format(const bide__address *address, char text[BIDE__ADDRESS_TEXT]);

/* A non-blocking, close-on-exec socket, with TCP_NODELAY where that applies; or -1 and errno. */
int bide__socket_open(const bide__address *address, int type);

/* The same, bound to `*address`, which then holds the port that was picked. */
bide_error *bide__socket_bind(const char *verb, bide__address *address, int type, int *fd);

#endif
