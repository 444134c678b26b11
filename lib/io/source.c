#include "io/source.h"

#include "core/alloc.h"
#include "core/error.h"
#include "task/executor.h"

#include <errno.h>
#include <unistd.h>

enum { BOTH_WAYS = BIDE__CAN_READ | BIDE__CAN_WRITE, ALIGN = _Alignof(max_align_t) };

void *bide__source_new(size_t size, int fd, const char *name)
{
    size_t name_size = strlen(name) + 1;
    bide__source *self = bide__allocate(size + name_size, ALIGN);
    if (!self) {
        close(fd);
        return NULL;
    }
    memset(self, 0, size);
    *self = (bide__source){.count = 1,
                           .name = memcpy((char *)self + size, name, name_size),
                           .size = size + name_size,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .fd = fd,
                           .state = BOTH_WAYS};
    bide__list_init(&self->readers);
    bide__list_init(&self->writers);
    return self;
}

void bide__source_release(bide__source *self)
{
    if (!bide__count_down(&self->count))
        return;
    if (self->finish)
        self->finish(self);
    pthread_mutex_destroy(&self->lock);
    bide__free(self, self->size, ALIGN);
}

bide_waker bide__source_record(bide__source *self, unsigned ready)
{
    pthread_mutex_lock(&self->lock);
    self->state |= ready;
    bide__link *first = self->readers.next;
    if (ready & BIDE__CAN_READ && first != &self->readers && first->next == &self->readers &&
        bide__list_is_empty(&self->writers)) {
        bide_waker waker = bide__io_waiter_leave((bide__io_waiter *)first);
        pthread_mutex_unlock(&self->lock);
        return waker;
    }
    bide__link chosen;
    bide__list_init(&chosen);
    if (ready & BIDE__CAN_READ)
        bide__list_splice(&chosen, &self->readers);
    if (ready & BIDE__CAN_WRITE)
        bide__list_splice(&chosen, &self->writers);
    bide__io_wake_and_unlock(&chosen, &self->lock);
    return bide_waker_noop();
}

static void leave_home(bide__source *self, bide__departure *departure)
{
    departure->home = self->home;
    if (self->home)
        departure->has_evicted =
            bide__reactor_remove(self->home->reactor, self->fd, &departure->evicted);
    self->home = NULL;
    self->state &= ~(unsigned)BIDE__ORPHANED;
}

int bide__source_move(bide__source *self, bide__driver *driver, bide__departure *departure)
{
    leave_home(self, departure);
    int outcome = bide__reactor_add(driver->reactor, self->fd, self);
    if (outcome == 0) {
        bide__executor_retain(driver->owner);
        self->home = driver;
    }
    return outcome;
}

void bide__source_finish_move(bide__departure *departure)
{
    if (!departure->home)
        return;
    if (departure->has_evicted)
        bide__reactor_wake_evicted(departure->home->reactor, &departure->evicted);
    bide__executor_release(departure->home->owner);
}

void bide__source_drop(bide__source *self)
{
    if (!self)
        return;
    bide__departure departure;
    pthread_mutex_lock(&self->lock);
    leave_home(self, &departure);
    int fd = self->fd;
    self->fd = -1;
    pthread_mutex_unlock(&self->lock);

    close(fd);
    bide__source_report(self, BOTH_WAYS);
    bide__source_finish_move(&departure);
    bide__source_release(self);
}

bide_error *bide__source_call(bide__source *self, const char *verb,
                              int (*call)(int fd, void *argument), void *argument)
{
    if (!self)
        return &bide__null_handle;
    pthread_mutex_lock(&self->lock);
    int number = call(self->fd, argument) < 0 ? errno : 0;
    pthread_mutex_unlock(&self->lock);
    return number ? bide_error_from_errno(number, "%s %s", verb, self->name) : NULL;
}
