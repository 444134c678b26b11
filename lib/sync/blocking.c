/* A blocking job and its future are one block. Whichever of the two ends last frees it. */
#include "core/future.h"
#include "core/request.h"
#include "sync/helpers.h"
#include "sys/lock.h"
#include "task/executor.h"

#include <bide/blocking.h>

/* The value follows, at its own alignment. */
struct blocking {
    bide_future base;
    const bide__blocking_job *job;
    void *ctx;
    void (*release)(void *ctx);
    bool submitted; /* only the future uses this */

    /* The helper's, from the submission until `done`. */
    bide__errand errand;
    bide_request *request;
    bide__driver *clock; /* the driver whose virtual time stands still meanwhile, or NULL */
    bide_error *error;
    bide__destructor destroy; /* set while there is a value that nobody has taken */

    bide__lock lock; /* for the rest */
    bide_waker waker;
    bool done, dropped;
};

static size_t value_offset(const bide__blocking_job *job)
{
    return bide__align_up(sizeof(struct blocking), job->align);
}

static size_t block_align(const bide__blocking_job *job)
{
    return bide__max_size(job->align, _Alignof(struct blocking));
}

static void *value_of(struct blocking *self)
{
    return (char *)self + value_offset(self->job);
}

static void free_blocking(struct blocking *self)
{
    bide__destroy_value(value_of(self), self->destroy);
    bide_error_drop(self->error);
    bide_request_drop(self->request);
    bide__destroy_value(self->ctx, self->release);
    bide__lock_retire(&self->lock);
    bide__free(self, value_offset(self->job) + self->job->size, block_align(self->job));
}

static bide__driver *hold_clock(void)
{
    bide__driver *driver = bide__here.driver;
    if (!driver || !driver->virtual_time)
        return NULL;
    bide__executor_retain(driver->owner);
    bide__driver_hold_clock(driver);
    return driver;
}

static void release_clock(bide__driver *driver)
{
    if (driver) {
        bide__driver_release_clock(driver);
        bide__executor_release(driver->owner);
    }
}

static void run_blocking(bide__errand *errand)
{
    struct blocking *self = BIDE__OWNER(errand, struct blocking, errand);
    bide_request_set(bide_move(self->request));
    self->error = self->job->run(self->ctx, value_of(self));
    if (!self->error)
        self->destroy = self->job->destroy;
    bide_request_set(NULL);
}

static void finish_blocking(bide__errand *errand)
{
    struct blocking *self = BIDE__OWNER(errand, struct blocking, errand);
    bide__driver *clock = self->clock;
    bide__lock_acquire(&self->lock);
    self->done = true;
    bool dropped = self->dropped;
    bide_waker waker = bide_waker_take(&self->waker);
    bide__lock_release(&self->lock);

    if (dropped)
        free_blocking(self);
    bide_waker_wake(waker);
    release_clock(clock);
}

/* Takes `waker` over in place of the one before, unless the job is done. Returns whether it is. */
static bool swap_waker(struct blocking *self, bide_waker waker, bool dropping)
{
    bide__lock_acquire(&self->lock);
    bool done = self->done;
    bide_waker unused = done ? waker : self->waker;
    if (!done)
        self->waker = waker;
    self->dropped = dropping;
    bide__lock_release(&self->lock);
    bide_waker_drop(unused);
    return done;
}

static bide_status poll_blocking(void *future, bide_context *cx, bide_result *out)
{
    struct blocking *self = future;
    if (swap_waker(self, bide_waker_clone(cx->waker), false)) {
        if (self->error)
            return bide_result_set_error(out, bide_move(self->error));
        bide__destructor destroy = self->destroy;
        self->destroy = NULL;
        return bide_detail_result_set(out, value_of(self), self->job->size, destroy);
    }
    if (self->submitted)
        return BIDE_PENDING;

    self->request = bide__request_inherit();
    self->clock = hold_clock();
    bide_error *error = bide__helpers_submit(&self->errand);
    self->submitted = !error;
    return error ? bide_result_set_error(out, error) : BIDE_PENDING;
}

static void drop_blocking(void *future)
{
    struct blocking *self = future;
    if (!self->submitted || bide__helpers_withdraw(&self->errand)) {
        bide_waker_drop(self->waker);
        release_clock(self->clock);
        free_blocking(self);
    } else if (swap_waker(self, bide_waker_noop(), true)) {
        free_blocking(self);
    }
}

static void describe_blocking(const void *future, bide_trace *trace)
{
    bide_trace_note(trace, "blocking job %s", ((const struct blocking *)future)->job->name);
}

void *bide_detail_blocking(const bide__blocking_job *job, void *ctx, void (*release)(void *ctx))
{
    static const bide_future_vtable vtable = {BIDE__OWN_LAYOUT, .poll = poll_blocking,
                                              .drop = drop_blocking, .describe = describe_blocking};
    bide__refuse_stack(ctx, "the context of bide_blocking", NULL);
    struct blocking *self = bide__allocate(value_offset(job) + job->size, block_align(job));
    if (!self) {
        bide__destroy_value(ctx, release);
        return &bide__no_memory_future;
    }
    *self = (struct blocking){.base = {&vtable},
                              .job = job,
                              .ctx = ctx,
                              .release = release,
                              .errand = {.run = run_blocking, .finish = finish_blocking}};
    bide__lock_init(&self->lock);
    memset(value_of(self), 0, job->size);
    return self;
}
