#include "promise/steps.h"

static char trail[256];

void note(void *text)
{
    if (text)
        strncat(trail, text, sizeof trail - 1 - strlen(trail));
}

const char *take_trail(void)
{
    static char taken[sizeof trail];
    memcpy(taken, trail, sizeof trail);
    trail[0] = '\0';
    return taken;
}

static void record_interrupt(const bide_error *reason, void *ctx)
{
    producer *self = ctx;
    self->code = bide_error_code(reason);
    self->ran_on = bide_current_executor();
    self->interrupts++;
}

static void record_release(void *ctx)
{
    ((producer *)ctx)->releases++;
}

BIDE_FUTURE(int) producer_open(producer *self)
{
    *self = (producer){.promise = bide_promise_new(int)};
    return bide_promise_future(self->promise);
}

void producer_listen(producer *self, bide_executor *executor)
{
    bide_promise_on_interrupt(self->promise, executor, record_interrupt, self, record_release);
}

BIDE_FUTURE(int) producer_start(producer *self, bide_executor *executor)
{
    BIDE_FUTURE(int) future = producer_open(self);
    producer_listen(self, executor);
    return future;
}

struct call {
    void (*body)(int round);
    int round;
};

static void *make_call(void *argument)
{
    struct call *call = argument;
    call->body(call->round);
    return NULL;
}

void on_a_small_stack(void (*body)(int round), int round)
{
    pthread_attr_t attributes;
    pthread_t thread;
    struct call call = {body, round};
    pthread_attr_init(&attributes);
    ck_assert_int_eq(pthread_attr_setstacksize(&attributes, (size_t)256 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &attributes, make_call, &call), 0);
    pthread_attr_destroy(&attributes);
    pthread_join(thread, NULL);
}
