/* The request context: a counted pointer of yours that follows a piece of work.
 *
 * Each task has a current request, and so has each thread outside tasks. A spawn, a chain's step
 * and a done callback start with the one that was current when they were made, on whichever
 * executor they run. Any thread may call these functions, and all accept NULL for "none". */
#ifndef BIDE_REQUEST_H
#define BIDE_REQUEST_H

#include <bide/detail/base.h>

BIDE__BEGIN_DECLS

/* Your pointer and its count. */
typedef struct bide_request bide_request;

/* Wraps `data`. `release`, unless NULL, runs once, on the thread that drops the last count. Without
 * memory this calls it at once, sets errno and returns NULL. */
bide_request *bide_request_new(void *data, void (*release)(void *data));

/* Returns `request` with one more count. */
bide_request *bide_request_clone(bide_request *request);

/* Gives up one count. */
void bide_request_drop(bide_request *request);

/* The pointer that the request wraps. */
void *bide_request_data(const bide_request *request);

/* The current request. It is only lent. */
bide_request *bide_request_current(void);

/* Takes `request` over as the current one, and drops the one before. A task drops its request when
 * it ends; a thread must set NULL before it exits. */
void bide_request_set(bide_request *request);

BIDE__END_DECLS

#endif
