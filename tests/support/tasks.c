#include "support/tasks.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

bide_executor *pool_of(size_t threads)
{
    bide_executor *pool = bide_pool_new(&(bide_pool_options){.threads = threads});
    ck_assert_ptr_nonnull(pool);
    return pool;
}

bide_executor *loop_or_pool(int round)
{
    bide_executor *executor = round % ON_BOTH ? pool_of(2) : bide_loop_new(NULL);
    ck_assert_ptr_nonnull(executor);
    return executor;
}

static bool stepper_submit(bide_job *job, void *ctx)
{
    stepper *self = ctx;
    pthread_mutex_lock(&self->lock);
    bool accepts = !self->refuses;
    if (accepts) {
        job->next = NULL;
        *(self->first ? &self->last->next : &self->first) = job;
        self->last = job;
        self->queued++;
    }
    pthread_mutex_unlock(&self->lock);
    return accepts;
}

bide_job *stepper_take(stepper *self)
{
    pthread_mutex_lock(&self->lock);
    bide_job *job = self->first;
    if (job) {
        self->first = job->next;
        self->queued--;
    }
    pthread_mutex_unlock(&self->lock);
    return job;
}

static void stepper_drop(void *ctx)
{
    stepper *self = ctx;
    self->drops++;
    for (bide_job *job = NULL; (job = stepper_take(self));)
        bide_job_discard(job);
}

void stepper_open(stepper *self, const bide_executor_options *options)
{
    *self = (stepper){.lock = PTHREAD_MUTEX_INITIALIZER};
    self->executor = bide_executor_new(
        &(bide_executor_vtable){.submit = stepper_submit, .drop = stepper_drop}, self, options);
    ck_assert_ptr_nonnull(self->executor);
}

int stepper_run(stepper *self)
{
    int count = 0;
    for (bide_job *job = NULL; (job = stepper_take(self)); count++)
        bide_job_run(job);
    return count;
}

static pthread_mutex_t probes_lock = PTHREAD_MUTEX_INITIALIZER;

static bide_waker swap_waker(probe *self, bide_waker waker)
{
    pthread_mutex_lock(&probes_lock);
    bide_waker before = self->waker;
    self->waker = waker;
    pthread_mutex_unlock(&probes_lock);
    return before;
}

struct probed {
    bide_future base;
    probe *probe;
};

static bide_status poll_probed(void *future, bide_context *cx, bide_result *out)
{
    probe *self = ((struct probed *)future)->probe;
    bide_waker_drop(swap_waker(self, bide_waker_clone(cx->waker)));
    bool done = atomic_load(&self->done);
    int polls = atomic_fetch_add(&self->polls, 1) + 1;
    if (self->on_poll)
        self->on_poll(self, cx);
    return done ? bide_result_set_value(out, int, polls) : BIDE_PENDING;
}

static void drop_probed(void *future)
{
    probe *self = ((struct probed *)future)->probe;
    bide_waker_drop(swap_waker(self, bide_waker_noop()));
    if (self->on_drop)
        self->on_drop(self);
    atomic_fetch_add(&self->drops, 1);
}

BIDE_FUTURE(int) probe_future(probe *self)
{
    static const bide_future_vtable vtable = {BIDE_FUTURE_LAYOUT(int, struct probed),
                                              .poll = poll_probed, .drop = drop_probed};
    return bide_future_new(int, &vtable, &(struct probed){.probe = self});
}

bide_waker probe_waker(probe *self)
{
    pthread_mutex_lock(&probes_lock);
    bide_waker waker = bide_waker_clone(self->waker);
    pthread_mutex_unlock(&probes_lock);
    return waker;
}

void probe_finish(probe *self)
{
    atomic_exchange(&self->done, true);
    bide_waker_wake(swap_waker(self, bide_waker_noop()));
}

void wait_for_count(atomic_int *counter, int value)
{
    while (atomic_load(counter) < value)
        sched_yield();
}

void wait_for_blocks(size_t blocks)
{
    while (live_blocks() > blocks)
        sched_yield();
}

pthread_t start_thread(void *(*run)(void *argument), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, argument) != 0)
        ck_abort_msg("cannot start a thread");
    return thread;
}

bide_duration cpu_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return bide_duration_add(BIDE_SEC(used.tv_sec), BIDE_NS(used.tv_nsec));
}

static FILE *capture;
static int real_stderr;

void capture_stderr(void)
{
    capture = tmpfile();
    real_stderr = dup(STDERR_FILENO);
    ck_assert(capture && real_stderr >= 0 && dup2(fileno(capture), STDERR_FILENO) >= 0);
}

const char *captured_stderr(void)
{
    static char text[1 << 14];
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    ssize_t size = pread(fileno(capture), text, sizeof text - 1, 0);
    (void)fclose(capture);
    ck_assert_int_ge(size, 0);
    text[size] = '\0';
    return text;
}
