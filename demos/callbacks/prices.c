#include "prices.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct price {
    const char *fruit;
    int cents;
    int milliseconds; /* that the answer takes */
} prices[] = {{"apple", 40, 0}, {"pear", 55, 20}, {"durian", 1200, 3600 * 1000}};

static const struct price no_price = {NULL, 0, 10};

struct price_query {
    atomic_int references;
    atomic_bool cancelled;
    const struct price *price;
    price_callback *callback;
    void *ctx;
    pthread_t thread;
    price_query *next;
};

/* The queries that have a thread, each with a reference. */
static price_query *started;

price_query *price_query_new(const char *fruit)
{
    price_query *query = malloc(sizeof *query);
    if (!query)
        return NULL;
    *query = (price_query){.references = 1, .price = &no_price};
    for (size_t i = 0; i < sizeof prices / sizeof *prices; i++)
        if (strcmp(prices[i].fruit, fruit) == 0)
            query->price = &prices[i];
    return query;
}

static void *answer_slowly(void *argument)
{
    price_query *query = argument;
    for (int waited = 0; waited < query->price->milliseconds && !query->cancelled; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    int failure = query->cancelled ? ECANCELED : query->price->fruit ? 0 : ENOENT;
    query->callback(failure, query->price->cents, query->ctx);
    return NULL;
}

void price_query_start(price_query *query, price_callback *callback, void *ctx)
{
    if (query->price->milliseconds == 0) {
        callback(0, query->price->cents, ctx);
        return;
    }
    query->callback = callback;
    query->ctx = ctx;
    query->references++;
    int failure = pthread_create(&query->thread, NULL, answer_slowly, query);
    if (failure) {
        query->references--;
        callback(failure, 0, ctx);
        return;
    }
    query->next = started;
    started = query;
}

void price_query_cancel(price_query *query)
{
    query->cancelled = true;
}

void price_query_unref(price_query *query)
{
    if (--query->references == 0)
        free(query);
}

void prices_shut_down(void)
{
    while (started) {
        price_query *query = started;
        started = query->next;
        pthread_join(query->thread, NULL);
        price_query_unref(query);
    }
}
