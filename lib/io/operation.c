#include "io/operation.h"

/* Outcomes inside this file, below those of operation.h. */
enum { NEEDS_ROOM = -7, SHUT_DOWN = -8, NO_ROOM = -9 };

static const bide__operation_kind *kind_of(const bide__operation *self)
{
    return BIDE__OWNER(bide__vtable_of(&self->base), const bide__operation_kind, future);
}

static bool any_from(const bide__link *list, const bide__driver *driver)
{
    for (const bide__link *link = list->next; link != list; link = link->next)
        if (BIDE__OWNER(link, const bide__operation, waiter.link)->driver == driver)
            return true;
    return false;
}

/* Sees to it that some running reactor watches the source. Returns 0, or why none can. */
static int find_home(bide__source *source, bide__driver *driver, bide__departure *departure)
{
    if (source->home && !(source->state & BIDE__ORPHANED)) {
        if (source->home == driver)
            return 0;
        if (any_from(&source->readers, source->home) || any_from(&source->writers, source->home)) {
            source->state |= BIDE__HAS_GUEST;
            return 0;
        }
    }
    int outcome = bide__source_move(source, driver, departure);
    if (outcome == BIDE__NEEDS_ROOM)
        return NEEDS_ROOM;
    if (outcome == BIDE__REACTOR_GONE)
        return SHUT_DOWN;
    /* A move drops what the poll back end knew of those who already wait. */
    if (outcome == 0 && !bide__list_is_empty(&source->readers))
        bide__reactor_want(driver->reactor, source->fd, BIDE__CAN_READ);
    if (outcome == 0 && !bide__list_is_empty(&source->writers))
        bide__reactor_want(driver->reactor, source->fd, BIDE__CAN_WRITE);
    return outcome;
}

/* Joins the waiters, and takes `*waker` if that succeeds. */
static int park(bide__operation *self, unsigned direction, bide_waker *waker,
                bide__departure *departure)
{
    int outcome = find_home(self->source, bide__here.driver, departure);
    if (outcome != 0)
        return outcome;
    bide__operation_enlist(self, direction, bide_waker_take(waker));
    return BIDE__WAITING;
}

/* Gives up the claim, and releases the lock. */
static void end_and_unlock(bide__operation *self, const bide__operation_kind *kind)
{
    bide__source *source = self->source;
    bide__operation_unclaim(self, kind);
    bool has_guest = source->state & BIDE__HAS_GUEST;
    source->state &= ~(unsigned)BIDE__HAS_GUEST;
    pthread_mutex_unlock(&source->lock);
    /* This may have been what kept the source's home running. */
    if (BIDE__UNLIKELY(has_guest))
        bide__source_report(source, BIDE__CAN_READ | BIDE__CAN_WRITE);
}

void bide__operation_end(bide__operation *self)
{
    if (!self->has_begun)
        return;
    pthread_mutex_lock(&self->source->lock);
    bide_waker waker = bide__io_waiter_leave(&self->waiter);
    end_and_unlock(self, kind_of(self));
    bide_waker_drop(waker);
}

bide_status bide__operation_fail(bide__operation *self, bide_result *out, bide_code code,
                                 const char *reason)
{
    bide__operation_end(self);
    return bide_result_set_error(
        out, bide__error((int)code, "%s %s: %s", kind_of(self)->verb, self->source->name, reason));
}

static BIDE__COLD int fail(bide__operation *self, bide_result *out, int outcome)
{
    bide__operation_end(self);
    if (outcome == BIDE__IS_CLOSED)
        bide__operation_fail(self, out, BIDE_ERR_CLOSED, "it was closed");
    else if (outcome == BIDE__IS_CLAIMED)
        bide__operation_fail(self, out, BIDE_ERR_BUSY, "another future is doing so");
    else if (outcome == BIDE__HAS_NO_REACTOR)
        bide_result_set_error(out, bide__no_reactor());
    else if (outcome == SHUT_DOWN)
        bide_result_set_error(out, &bide__shutdown);
    else if (outcome == NO_ROOM)
        bide_result_set_error(out, &bide__no_memory);
    else
        bide_result_set_error(
            out, bide_error_from_errno(outcome, "%s %s", kind_of(self)->verb, self->source->name));
    return BIDE__HAS_FAILED;
}

int bide__operation_settle(bide__operation *self, int outcome, bide_waker waker, bide_result *out)
{
    const bide__operation_kind *kind = kind_of(self);
    bide__source *source = self->source;
    bide__departure departure = {.home = NULL};
    bide_waker earlier = bide__io_waiter_leave(&self->waiter);
    int fd = source->fd;
    if (outcome == EINTR)
        outcome = BIDE__MORE;
    if (outcome == EAGAIN)
        outcome = park(self, kind->direction, &waker, &departure);
    if (outcome == BIDE__DONE)
        end_and_unlock(self, kind);
    else
        pthread_mutex_unlock(&source->lock);

    bide_waker_drop(earlier);
    bide_waker_drop(waker);
    if (BIDE__UNLIKELY(departure.home))
        bide__source_finish_move(&departure);
    if (BIDE__UNLIKELY(outcome == NEEDS_ROOM))
        outcome = bide__reactor_reserve(bide__here.driver->reactor, fd) ? BIDE__MORE : NO_ROOM;
    if (outcome == BIDE__DONE || outcome == BIDE__MORE || outcome == BIDE__WAITING)
        return outcome;
    return fail(self, out, outcome);
}

int bide__operation_poll(bide__operation *self, bide_context *cx, bide_result *out)
{
    /* Cloned ahead, since user code may not run under the lock. */
    bide_waker waker = bide_waker_clone(cx->waker);
    pthread_mutex_lock(&self->source->lock);
    return bide__operation_settle(self, bide__operation_try(self, kind_of(self)), waker, out);
}

int bide__operation_run(bide__operation *self, bide_context *cx, bide_result *out)
{
    int step;
    while ((step = bide__operation_poll(self, cx, out)) == BIDE__MORE)
        if (!bide__budget_spend(cx))
            return BIDE__WAITING;
    return step;
}

bide_status bide__operation_poll_unit(void *operation, bide_context *cx, bide_result *out)
{
    int step = bide__operation_run(operation, cx, out);
    return step == BIDE__DONE ? bide__set_unit_or_error(out, NULL) : bide__operation_status(step);
}

void bide__operation_drop(void *operation)
{
    bide__operation *self = operation;
    bide__operation_end(self);
    bide__source_release(self->source);
}

void bide__operation_describe(const void *operation, bide_trace *trace)
{
    const bide__operation *self = operation;
    bide_trace_note(trace, "%s %s", kind_of(self)->verb, self->source->name);
}
