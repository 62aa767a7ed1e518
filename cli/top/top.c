/* The loop that reads, draws and takes keys. */
#include "top/top.h"

#include <math.h>

#include "os/seconds.h"
#include "top/keys.h"
#include "top/screen/terminal.h"

/* Unless the user sets the interval, it is the fewest whole seconds that keep the dashboard
   within this share of a core: it must not weigh on the machine that it is watching. */
#define CORE_SHARE 0.025
#define LONGEST_OWN_INTERVAL_SECONDS 30

static double seconds_until_reading(const struct dashboard *dashboard)
{
    bool changes =
        dashboard->watch ? dashboard->watch->state == WATCH_RUNNING : !dashboard->catalog.saved;
    return changes && !dashboard->paused ? dashboard->next_reading - monotonic_seconds() : INFINITY;
}

static void read_and_schedule(struct dashboard *dashboard)
{
    double began = monotonic_seconds();
    clock_t cpu_before = clock();
    dashboard_take_reading(dashboard);
    double affordable = ceil((double)(clock() - cpu_before) / CLOCKS_PER_SEC / CORE_SHARE);
    if (!dashboard->interval_is_given)
        dashboard->interval = fmin(fmax(affordable, 1), LONGEST_OWN_INTERVAL_SECONDS);
    /* A reading that outlasts the interval must still leave time for keys. */
    double ended = monotonic_seconds();
    dashboard->next_reading = fmax(began + dashboard->interval, ended + (ended - began));
    dashboard_open_first_arrival(dashboard);
}

bool top_run(const char *target, double interval, struct error *error)
{
    if (!terminal_prepare(text_equals(target, "-"), error))
        return false;
    SCOPED(dashboard) dashboard = {.catalog.target = target,
                                   .opens_first = true,
                                   .interval = interval > 0 ? interval : 1,
                                   .interval_is_given = interval > 0};
    if (!catalog_refresh(&dashboard.catalog))
        return fail(error, "%s", dashboard.catalog.problem.message);
    if (!terminal_open(error))
        return false;
    dashboard_read_soon(&dashboard);
    dashboard_open_first_arrival(&dashboard);
    struct canvas canvas = canvas_start();
    while (!dashboard.finished) {
        if (seconds_until_reading(&dashboard) <= 0)
            read_and_schedule(&dashboard);
        dashboard_update_rows(&dashboard);
        dashboard_draw(&dashboard, canvas_begin_frame(canvas));
        const struct watch *watch = dashboard.watch;
        if (watch && watch->awaits_buckets && !*watch->problem.message && !dashboard.paused)
            dashboard.next_reading =
                fmin(dashboard.next_reading, monotonic_seconds() + SOON_SECONDS);
        keys_press(&dashboard, terminal_read_key(seconds_until_reading(&dashboard)));
    }
    terminal_close();
    return true;
}
