/* bide_relay: passes TCP connections on to an upstream server, on one thread. */
#ifndef BIDE_DEMOS_RELAY_H
#define BIDE_DEMOS_RELAY_H

#include <bide/bide.h>

typedef struct endpoint {
    char host[256];
    int port;
} endpoint;

typedef struct settings {
    endpoint listen, upstream;
    size_t max_connections;
    bide_duration connect_timeout, idle_timeout, drain_timeout;
} settings;

/* Reads the command line, or says what is wrong with it and exits with 2. */
settings read_settings(int argc, char **argv);

/* Relays one client until both directions have ended. Takes over `client` and `slot`, and borrows
 * `config`. Its error says which side failed. */
BIDE_FUTURE(bide_unit) relay_client(const settings *config, bide_stream *client, bide_guard slot);

#endif
