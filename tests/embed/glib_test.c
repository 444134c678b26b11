#include "embed/host.h"

#include <bide/adapters/glib.h>

static bide_executor *embedded;
static GMainContext *host;
static GSource *timer;

static gboolean on_timer(GSource *source, GSourceFunc callback, gpointer data)
{
    (void)callback, (void)data;
    g_source_set_ready_time(source, -1);
    host_timer_fired();
    return G_SOURCE_CONTINUE;
}

static void open_host(bide_executor *loop)
{
    static GSourceFuncs functions = {.dispatch = on_timer};
    embedded = loop;
    host = g_main_context_new();
    timer = g_source_new(&functions, sizeof *timer);
    g_source_attach(timer, host);
    ASSERT_OK(bide_glib_attach(loop, host));
}

static void start_timer(int ms)
{
    g_source_set_ready_time(timer, g_get_monotonic_time() + (gint64)ms * 1000);
}

static void turn(void)
{
    g_main_context_iteration(host, TRUE);
}

static void run(void)
{
    bide_glib_run(embedded, host);
}

/* A reference that was left would show as the context's descriptor. */
static void close_own(void)
{
    g_source_destroy(timer);
    g_source_unref(timer);
    g_main_context_unref(host);
}

const test_host hosts[] = {
    {.open = open_host, .start_timer = start_timer, .turn = turn, .run = run, .close = close_own}};
const size_t host_count = 1;
