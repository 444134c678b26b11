/* TCP listeners and connections.
 *
 * The rules at the top of <bide/stream.h> hold here too. A stream that a future gives is owned: if
 * it reaches nobody, it is closed. Connections have TCP_NODELAY set. */
#ifndef BIDE_NET_H
#define BIDE_NET_H

#include <bide/stream.h>

BIDE__BEGIN_DECLS

/* A socket that accepts connections. */
typedef struct bide_listener bide_listener;

/* Listens on a numeric IPv4 or IPv6 address, and stores the listener in `*listener`. Port 0 picks a
 * free one. */
BIDE__MUST_USE bide_error *bide_tcp_listen(const char *host, int port, bide_listener **listener);

/* The port on which it listens. */
int bide_listener_port(const bide_listener *listener);

/* Closes the listener. Accepts that were made before fail with BIDE_ERR_CLOSED. */
void bide_listener_drop(bide_listener *listener);

/* Gives the next connection. Several tasks may wait at once. Cancelling it loses no connection.
 *
 * When descriptors or memory run out it fails with that error, and the next accept first waits
 * 50 ms, so a loop that simply tries again does not spin. */
BIDE__MUST_USE BIDE_FUTURE(bide_stream *) bide_accept(bide_listener *listener);

/* Connects to a numeric IPv4 or IPv6 address. Copies `host`. Cancelling it closes the socket. */
BIDE__MUST_USE BIDE_FUTURE(bide_stream *) bide_tcp_connect(const char *host, int port);

BIDE__END_DECLS

#endif
