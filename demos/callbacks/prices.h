/* A library in the callback style, which knows nothing of bide. It looks up the price of a fruit.
 */
#ifndef PRICES_H
#define PRICES_H

typedef struct price_query price_query;

/* `failure` is 0, ENOENT, ECANCELED, or the reason why no thread could start. */
typedef void price_callback(int failure, int cents, void *ctx);

/* Returns NULL without memory. */
price_query *price_query_new(const char *fruit);

/* Calls back exactly once: inside this call if the answer is cached, or else on another thread. */
void price_query_start(price_query *query, price_callback *callback, void *ctx);

/* Makes the callback come soon, if it has not come. Any thread may call it. */
void price_query_cancel(price_query *query);

/* Lets go of the query, at any time. That does not cancel it. */
void price_query_unref(price_query *query);

/* Waits for the library's threads. For the thread that started the queries. */
void prices_shut_down(void);

#endif
