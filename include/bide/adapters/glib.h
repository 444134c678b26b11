/* A loop inside a GLib main context (bide_glib_attach). Link with GLib yourself. */
#ifndef BIDE_ADAPTERS_GLIB_H
#define BIDE_ADAPTERS_GLIB_H

#include <bide/embed.h>

#include <glib.h>

/* Runs `loop` inside `host`, or the default context for NULL, as by bide_loop_attach. It is a
 * source of the default priority. */
BIDE__MUST_USE static inline bide_error *bide_glib_attach(bide_executor *loop, GMainContext *host);

/* A GMainLoop runs until it is told to quit. This instead runs `host`, to which `loop` is attached,
 * exactly while the loop is alive. Nothing may drop the loop meanwhile. */
static inline void bide_glib_run(bide_executor *loop, GMainContext *host)
{
    while (bide_loop_is_alive(loop))
        g_main_context_iteration(host, TRUE);
}

typedef struct bide__glib {
    GSource source;
    bide_executor *loop;
    GMainContext *host;
} bide__glib;

static inline gboolean bide__glib_dispatch(GSource *source, GSourceFunc callback, gpointer data)
{
    (void)callback, (void)data;
    bide_loop_tick(((bide__glib *)(void *)source)->loop);
    return G_SOURCE_CONTINUE;
}

static inline void *bide__glib_watch(int fd, short events, void *ctx)
{
    int condition = (events & POLLIN ? G_IO_IN : 0) | (events & POLLOUT ? G_IO_OUT : 0);
    return g_source_add_unix_fd((GSource *)ctx, fd, (GIOCondition)condition);
}

static inline void bide__glib_unwatch(void *watch, void *ctx)
{
    g_source_remove_unix_fd((GSource *)ctx, watch);
}

static inline void bide__glib_set_timer(int ms, void *ctx)
{
    g_source_set_ready_time((GSource *)ctx,
                            ms < 0 ? -1 : g_get_monotonic_time() + (gint64)ms * 1000);
}

static inline void bide__glib_drop(void *ctx)
{
    GMainContext *host = ((bide__glib *)ctx)->host;
    g_source_destroy((GSource *)ctx);
    g_source_unref((GSource *)ctx);
    g_main_context_unref(host);
}

static inline bide_error *bide_glib_attach(bide_executor *loop, GMainContext *host)
{
    static const bide_host_vtable vtable = {
        bide__glib_watch, bide__glib_unwatch, bide__glib_set_timer, NULL, bide__glib_drop, {NULL}};
    static GSourceFuncs functions = {NULL, NULL, bide__glib_dispatch, NULL, NULL, NULL};
    bide__glib *self = (bide__glib *)(void *)g_source_new(&functions, sizeof *self);
    self->loop = loop;
    self->host = g_main_context_ref(host ? host : g_main_context_default());
    g_source_set_name(&self->source, "bide");
    g_source_attach(&self->source, self->host);
    return bide_loop_attach(loop, &vtable, self);
}

#endif
