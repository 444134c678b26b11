/* libcurl's transfers as futures, for the tasks of one loop. */
#ifndef BIDE_DEMOS_TRANSFERS_H
#define BIDE_DEMOS_TRANSFERS_H

#include <bide/bide.h>

#include <curl/curl.h>

typedef struct transfers {
    CURLM *multi;
    bide_pollset *sockets;
} transfers;

/* Returns false without memory; close it either way. */
bool transfers_open(transfers *self);

/* No future of it may be left. */
void transfers_close(transfers *self);

/* Moves all transfers on for as long as it is polled. It ends only with an error. */
BIDE_FUTURE(bide_unit) transfers_drive(transfers *self);

/* Performs the transfer that `easy`, which it borrows, is set up for. Cancelling it aborts that. */
BIDE_FUTURE(bide_unit) transfers_perform(transfers *self, CURL *easy);

#endif
