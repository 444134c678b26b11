/* Opening and adopting sockets. All of them are non-blocking and close-on-exec. */
#ifndef BIDE_IO_SOCKET_H
#define BIDE_IO_SOCKET_H

#include "io/address.h"

/* A socket for `address`, with TCP_NODELAY where that applies; or -1 and errno. */
int bide__socket_open(const bide__address *address, int type);

/* The same, bound to `*address`, which then holds the port that was picked. A stream socket
 * listens. The error reads "VERB ADDRESS: reason". */
bide_error *bide__socket_bind(const char *verb, bide__address *address, int type, int *fd);

/* Makes the user's socket like one from bide__socket_bind, and stores its address. Closes it if
 * that fails. */
bide_error *bide__socket_adopt(int fd, int type, bide__address *address);

#endif
