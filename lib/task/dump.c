/* A task's futures may only be walked by the thread that could poll them: the one that runs it, has
 * taken its job from a queue, or has claimed it while it was parked. */
#include "task/dump.h"

#include "core/trace.h"
#include "task/name.h"
#include "task/run_state.h"
#include "task/task.h"

#include <bide/debug.h>

struct dump {
    FILE *file;
    bool has_queue; /* the queued tasks are printed from their queue */
    size_t printed;
};

/* `root` is NULL if the futures may not be walked. */
static void print_task(struct dump *dump, const void *task, const char *state,
                       const bide_future *root)
{
    const bide__named *named = bide__named_of(root);
    bide__cleanup_begin(); /* a panic in a describe function may not jump out of the dump */
    flockfile(dump->file);
    if (named)
        (void)fprintf(dump->file, "task %p \"%s\": %s\n", task, named->name, state);
    else
        (void)fprintf(dump->file, "task %p: %s\n", task, state);
    bide__trace_print(dump->file, named ? named->child : root);
    funlockfile(dump->file);
    bide__cleanup_end();
    dump->printed++;
}

static void print_running(struct dump *dump, const bide__scope *scope)
{
    /* In cleanup code the futures may be half freed. */
    print_task(dump, scope->job, "running", scope->cleaning ? NULL : scope->root);
}

void bide_current_task_dump(FILE *file)
{
    if (!file)
        bide_panic("bide_current_task_dump needs a file");
    if (bide__here.job)
        print_running(&(struct dump){.file = file}, &bide__here);
}

static bool runs_here(const void *task)
{
    for (const bide__scope *scope = &bide__here; scope; scope = scope->outer)
        if (scope->job == task)
            return true;
    return false;
}

/* `run` is the state in which the attempt to claim the task found it. Unless that is IDLE, the task
 * may be gone by now. */
static void print_listed(struct dump *dump, bide__task *task, uint32_t run)
{
    if (run == BIDE__IDLE) {
        print_task(dump, task, "parked", task->cell.future);
        if (bide__run_state_park(&task->cell.state, 0))
            bide__task_schedule(task);
    } else if (!dump->has_queue && !runs_here(task)) {
        print_task(dump, task, run == BIDE__SCHEDULED ? "queued" : "running or queued", NULL);
    }
}

/* A shard's lock is not held while a member is printed, so two bookmarks in the list keep the place
 * and the end. */
static void insert_bookmarks(bide__link *list, bide__link *place, bide__link *end)
{
    /* Appending to a member puts the link before that member. */
    bide__list_append(list->next, place);
    bide__list_append(list, end);
}

/* Moves `place` past the next member, and returns that. At the end it removes both bookmarks. */
static bide__link *advance_bookmark(bide__link *place, bide__link *end)
{
    bide__link *member = place->next;
    bide__unlink(place);
    if (member == end) {
        bide__unlink(end);
        return NULL;
    }
    bide__list_append(member->next, place);
    return member;
}

/* The bookmarks have no executor; to a shutdown they look like running tasks, and it waits for
 * them. */
static void print_shard(struct dump *dump, bide__roster_shard *shard)
{
    bide__task place = {.cell.state = BIDE__RUNNING};
    bide__task end = {.cell.state = BIDE__RUNNING};
    pthread_mutex_lock(&shard->lock);
    insert_bookmarks(&shard->tasks, &place.link, &end.link);
    for (bide__link *link = NULL; (link = advance_bookmark(&place.link, &end.link));) {
        bide__task *task = BIDE__OWNER(link, bide__task, link);
        if (!task->cell.executor)
            continue;
        uint32_t run = bide__run_state_claim(&task->cell.state);
        pthread_mutex_unlock(&shard->lock);
        print_listed(dump, task, run);
        pthread_mutex_lock(&shard->lock);
    }
    pthread_mutex_unlock(&shard->lock);
    BIDE__FORGET(&place.cell.state);
    BIDE__FORGET(&end.cell.state);
}

static void print_guests(struct dump *dump, bide__roster_shard *shard)
{
    bide__roster_guest place = {0};
    bide__roster_guest end = {0};
    pthread_mutex_lock(&shard->lock);
    insert_bookmarks(&shard->guests, &place.link, &end.link);
    for (bide__link *link = NULL; (link = advance_bookmark(&place.link, &end.link));) {
        bide__roster_guest guest = *BIDE__OWNER(link, bide__roster_guest, link);
        if (!guest.cell || runs_here(guest.cell))
            continue;
        bide__cell_retain(guest.cell, 1);
        pthread_mutex_unlock(&shard->lock);
        bide__cleanup_begin();
        flockfile(dump->file);
        guest.ops->print(guest.cell, dump->file);
        funlockfile(dump->file);
        bide__cleanup_end();
        dump->printed++;
        bide__cell_release(guest.cell);
        pthread_mutex_lock(&shard->lock);
    }
    pthread_mutex_unlock(&shard->lock);
}

size_t bide__dump_tasks(bide_executor *executor, const bide__queue *queued, FILE *file)
{
    struct dump dump = {.file = file, .has_queue = queued != NULL};
    bide_executor *outer = bide__being_dumped;
    bide__being_dumped = executor;
    for (const bide__scope *scope = &bide__here; scope; scope = scope->outer)
        if (scope->executor == executor && scope->job)
            print_running(&dump, scope);
    for (const bide_job *job = queued ? queued->first : NULL; job; job = job->next) {
        if (job->bide__vtable == &bide__task_job_vtable) {
            const bide__task *task = BIDE__OWNER(job, const bide__task, job);
            print_task(&dump, task, "queued", task->cell.future);
        }
    }
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++)
        print_shard(&dump, &executor->roster.shards[i]);
    for (size_t i = 0; i < BIDE__ROSTER_SHARDS; i++)
        print_guests(&dump, &executor->roster.shards[i]);
    bide__being_dumped = outer;
    return dump.printed;
}
