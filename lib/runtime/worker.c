/* What a worker of a pool does while it is awake: queueing jobs, finding them and running them. */
#include "runtime/pool.h"

#include "sys/clock.h"
#include "task/run.h"

enum {
    /* A worker that never runs dry lets other queues in after this many jobs. It is prime, so
     * that it does not fall into step with a pattern in the jobs. */
    SHARED_INTERVAL = 61,
    MAX_SHARED_BATCH = 128,
    /* Few, since the overflow's own worker spins meanwhile. */
    MAX_OVERFLOW_BATCH = 32,
    /* How long a worker searches before it sleeps. Waking it again would cost about as much. */
    SPIN_NS = 10000
};

/* Moves the older half of a full ring to the overflow, to make room for `job`. */
static BIDE__COLD void shed_jobs(bide__worker *worker, bide_job *job)
{
    bide_job *jobs[BIDE__RING_HALF];
    uint32_t count = bide__ring_take(&worker->ring, jobs, BIDE__RING_HALF);
    bide__overflow_add(&worker->overflow, jobs, count);
    bide__ring_push(&worker->ring, job, memory_order_seq_cst);
    bide__pool_offer_work(worker->pool);
}

static __attribute__((__noinline__)) void submit_from_outside(bide__pool *pool, bide_job *job)
{
    pthread_mutex_lock(&pool->lock);
    bool accepted = !pool->sealed;
    if (accepted) {
        bide__queue_push(&pool->shared, job);
        atomic_fetch_add(&pool->shared_count, 1);
        bide__pool_call_help_locked(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    if (!accepted)
        bide__job_refuse(job);
}

/* The job that has just run needs no help unless another is taken first: see run_worker. */
static inline void requeue_job(bide__worker *worker, bide_job *job)
{
    if (BIDE__UNLIKELY(!bide__ring_push(&worker->ring, job, memory_order_release)))
        shed_jobs(worker, job);
}

void bide__pool_submit(bide_executor *executor, bide_job *job)
{
    bide__pool *pool = (bide__pool *)executor;
    bide__worker *worker = bide__here.worker;
    if (BIDE__UNLIKELY(bide__here.executor != executor || !worker)) {
        submit_from_outside(pool, job);
    } else if (job == worker->running) {
        requeue_job(worker, job);
    } else if (bide__ring_push(&worker->ring, job, memory_order_seq_cst)) {
        bide__pool_offer_work(pool);
    } else {
        shed_jobs(worker, job);
    }
}

/* Returns the first of `count` jobs, or NULL, and puts the others in the ring, which has room. */
static bide_job *keep_jobs(bide__worker *worker, bide_job **jobs, size_t count)
{
    for (size_t i = 1; i + 1 < count; i++)
        bide__ring_push(&worker->ring, jobs[i], memory_order_release);
    if (count > 1)
        bide__ring_push(&worker->ring, jobs[count - 1], memory_order_seq_cst);
    return count ? jobs[0] : NULL;
}

/* Takes this worker's share of the shared queue. */
static bide_job *take_shared(bide__worker *worker)
{
    bide__pool *pool = worker->pool;
    worker->until_shared = SHARED_INTERVAL;
    /* Relaxed: a hint. A worker looks again under the lock before it sleeps. */
    size_t waiting = atomic_load_explicit(&pool->shared_count, memory_order_relaxed);
    if (waiting == 0)
        return NULL;
    size_t room = BIDE__RING_SIZE - bide__ring_count(&worker->ring);
    size_t wanted = waiting / pool->base.threads < room ? waiting / pool->base.threads : room;

    bide_job *jobs[MAX_SHARED_BATCH];
    size_t count = 0;
    pthread_mutex_lock(&pool->lock);
    while (count <= wanted && count < MAX_SHARED_BATCH && pool->shared.first)
        jobs[count++] = bide__queue_pop(&pool->shared);
    atomic_fetch_sub(&pool->shared_count, count);
    pthread_mutex_unlock(&pool->lock);
    return keep_jobs(worker, jobs, count);
}

/* For a busy worker: takes from the overflow of one other, if that alone is longer than all that
 * this one has. So the load evens out, but workers with like loads leave each other alone. */
static __attribute__((__noinline__)) void relieve_overflow(bide__worker *worker)
{
    bide__pool *pool = worker->pool;
    bide__overflow *overflow = &pool->workers[bide__random() % pool->base.threads].overflow;
    if (bide__overflow_count(overflow) <= bide__worker_job_count(worker))
        return;
    bide_job *jobs[MAX_OVERFLOW_BATCH];
    size_t count = bide__overflow_take(overflow, jobs, MAX_OVERFLOW_BATCH);
    bide__overflow_add(&worker->overflow, jobs, count);
}

/* For a worker that has no job of its own. */
static bide_job *steal_jobs(bide__worker *worker)
{
    bide__pool *pool = worker->pool;
    size_t first = (size_t)(worker - pool->workers) + bide__random() % pool->base.threads;
    for (size_t i = 0; i < pool->base.threads; i++) {
        bide__worker *victim = &pool->workers[(first + i) % pool->base.threads];
        bide_job *jobs[BIDE__RING_HALF];
        if (victim == worker)
            continue;
        size_t count = bide__ring_take(&victim->ring, jobs, BIDE__RING_HALF);
        if (count == 0)
            count = bide__overflow_take(&victim->overflow, jobs, MAX_OVERFLOW_BATCH);
        if (count > 0)
            return keep_jobs(worker, jobs, count);
    }
    return NULL;
}

/* Looks everywhere, for a while if there are CPUs to spare. */
static bide_job *search_for_job(bide__worker *worker)
{
    bide__pool *pool = worker->pool;
    bide_job *job = bide__worker_pop(worker);
    for (int64_t until = 0; !job;) {
        if ((job = take_shared(worker)) || (job = steal_jobs(worker)))
            break;
        if (atomic_load_explicit(&pool->searching, memory_order_relaxed) > pool->max_spinners)
            break;
        int64_t now = bide__real_now();
        if (until == 0)
            until = now + SPIN_NS;
        else if (now >= until)
            break;
    }
    return job;
}

/* Returns NULL once the pool is closed. */
static __attribute__((__noinline__)) bide_job *wait_for_job(bide__worker *worker)
{
    worker->running = NULL;
    bide__worker_start_search(worker);
    while (!bide__executor_is_closed(&worker->pool->base)) {
        bide_job *job = search_for_job(worker);
        if (job) {
            bide__worker_found_job(worker);
            return job;
        }
        bide__worker_rest(worker);
    }
    return NULL;
}

/* After each job. */
static inline void pace_worker(bide__worker *worker)
{
    bide__turn turn = bide__pacer_step(&worker->pacer);
    if (BIDE__UNLIKELY(turn != BIDE__NO_TURN))
        bide__worker_turn(worker, turn);
}

static void run_worker(void *argument)
{
    bide__worker *worker = argument;
    bide__pool *pool = worker->pool;
    if (worker->running) /* it has panicked */
        pace_worker(worker);
    while (!bide__executor_is_closed(&pool->base)) {
        bide_job *job = NULL;
        if (BIDE__UNLIKELY(worker->until_shared-- == 0)) {
            relieve_overflow(worker);
            job = take_shared(worker);
        }
        if (!job && !(job = bide__worker_pop(worker)) && !(job = take_shared(worker)) &&
            !(job = wait_for_job(worker)))
            return;
        /* This job may run for long, and leave behind one that nobody was called for. */
        if (BIDE__UNLIKELY(atomic_load(&pool->idle) > 0) && bide__worker_job_count(worker) > 0)
            bide__pool_offer_work(pool);

        worker->running = job;
        if (bide__job_run(job))
            requeue_job(worker, job);
        pace_worker(worker);
    }
}

void *bide__worker_main(void *argument)
{
    bide__worker *worker = argument;
    bide__pool *pool = worker->pool;
    bide__scope outer;
    bide__executor_enter(&pool->base, &outer);
    bide__here.worker = worker;
    bide__here.counters = &pool->base.counters[worker - pool->workers];
    bide__executor_run(run_worker, worker);
    bide__executor_leave();

    if (worker->reaps) {
        pthread_detach(pthread_self());
        bide__pool_finish(pool, worker);
        bide__executor_release(&pool->base);
    }
    return NULL;
}
