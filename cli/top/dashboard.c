/* The dashboard's state, and the loop that reads, draws and takes keys. */
#include "top/dashboard.h"

#include <math.h>

#include "top/frame.h"
#include "top/keys.h"
#include "top/screen/terminal.h"
#include "util/timestamp.h"

/* The second reading comes early, so that there are rates almost at once. */
#define FIRST_INTERVAL_SECONDS 0.25

/* Unless the user sets the interval, it is the fewest whole seconds that keep the dashboard
   within this share of a core: it must not weigh on the machine that it is watching. */
#define CORE_SHARE 0.025
#define LONGEST_OWN_INTERVAL_SECONDS 30

const struct view *const views[MOST_VIEWS + 1] = {&metrics_view, &heatmap_view, &engine_view,
                                                  &checkpoints_view, &stages_view};

const struct view *dashboard_view(const struct dashboard *dashboard)
{
    return dashboard->watch ? views[dashboard->view] : &processes_view;
}

struct scene dashboard_scene(struct dashboard *dashboard)
{
    struct watch *watch = dashboard->watch;
    return (struct scene){
        .catalog = &dashboard->catalog,
        .watch = watch,
        .list = watch ? &dashboard->lists[dashboard->view] : &dashboard->processes,
        .since_start = dashboard->since_start || (watch && isnan(watch->interval)),
    };
}

static void find_views(struct dashboard *dashboard)
{
    for (size_t i = 0; views[i]; i++)
        dashboard->shown[i] = views[i]->has_content(&dashboard->watch->now);
    for (size_t i = 0; views[i] && !dashboard->shown[dashboard->view]; i++)
        if (dashboard->shown[i])
            dashboard->view = i;
}

static void read_again_soon(struct dashboard *dashboard)
{
    dashboard->rows_are_stale = true;
    dashboard->paused = false;
    dashboard->next_reading =
        monotonic_seconds() + fmin(dashboard->interval, FIRST_INTERVAL_SECONDS);
}

void dashboard_open_process(struct dashboard *dashboard, size_t position)
{
    dashboard->opened = position;
    dashboard->opens_first = false;
    dashboard->view = 0;
    dashboard->watch = watch_open(&dashboard->catalog.snapshot.processes[position]);
    find_views(dashboard);
    read_again_soon(dashboard);
}

static void put_process_back(struct dashboard *dashboard)
{
    if (dashboard->watch)
        watch_close(dashboard->watch, &dashboard->catalog.snapshot.processes[dashboard->opened]);
    dashboard->watch = NULL;
    for (size_t i = 0; i < MOST_VIEWS; i++)
        list_free(&dashboard->lists[i]);
}

void dashboard_close_process(struct dashboard *dashboard)
{
    put_process_back(dashboard);
    catalog_refresh(&dashboard->catalog);
    read_again_soon(dashboard);
}

static void take_reading(struct dashboard *dashboard)
{
    if (dashboard->watch) {
        watch_refresh(dashboard->watch);
        find_views(dashboard);
    } else {
        catalog_refresh(&dashboard->catalog);
    }
    dashboard->rows_are_stale = true;
}

static void open_first_arrival(struct dashboard *dashboard)
{
    size_t position;
    if (dashboard->opens_first && catalog_only_process(&dashboard->catalog, &position))
        dashboard_open_process(dashboard, position);
    dashboard->opens_first &= dashboard->catalog.entries.count == 0;
}

static void update_rows(struct dashboard *dashboard)
{
    if (!dashboard->rows_are_stale)
        return;
    struct scene scene = dashboard_scene(dashboard);
    list_begin(scene.list);
    if (!dashboard->watch || dashboard->shown[dashboard->view])
        dashboard_view(dashboard)->offer_rows(&scene);
    list_end(scene.list);
    dashboard->rows_are_stale = false;
}

static double seconds_until_reading(const struct dashboard *dashboard)
{
    bool changes =
        dashboard->watch ? dashboard->watch->state == WATCH_RUNNING : !dashboard->catalog.saved;
    return changes && !dashboard->paused ? dashboard->next_reading - monotonic_seconds() : INFINITY;
}

static double own_cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void read_and_schedule(struct dashboard *dashboard)
{
    double began = monotonic_seconds();
    double cpu_before = own_cpu_seconds();
    take_reading(dashboard);
    update_rows(dashboard);
    double affordable = ceil((own_cpu_seconds() - cpu_before) / CORE_SHARE);
    if (!dashboard->interval_is_given)
        dashboard->interval = fmin(fmax(affordable, 1), LONGEST_OWN_INTERVAL_SECONDS);
    /* A reading that outlasts the interval must still leave time for keys. */
    double ended = monotonic_seconds();
    dashboard->next_reading = fmax(began + dashboard->interval, ended + (ended - began));
    open_first_arrival(dashboard);
}

static void run_until_finished(struct dashboard *dashboard)
{
    struct canvas canvas = canvas_start();
    while (!dashboard->finished) {
        if (seconds_until_reading(dashboard) <= 0)
            read_and_schedule(dashboard);
        update_rows(dashboard);
        frame_draw(dashboard, canvas_begin_frame(canvas));
        canvas_end_frame();
        keys_press(dashboard, terminal_read_key(seconds_until_reading(dashboard)));
    }
}

bool dashboard_run(const char *target, double interval, struct error *error)
{
    if (!terminal_prepare(text_equals(target, "-"), error))
        return false;
    struct dashboard dashboard = {.catalog.target = target,
                                  .interval = interval > 0 ? interval : 1,
                                  .interval_is_given = interval > 0};
    bool done = catalog_refresh(&dashboard.catalog)
                    ? terminal_open(error)
                    : fail(error, "%s", dashboard.catalog.problem.message);
    if (done) {
        dashboard.opens_first = true;
        read_again_soon(&dashboard);
        open_first_arrival(&dashboard);
        run_until_finished(&dashboard);
        terminal_close();
    }
    put_process_back(&dashboard);
    list_free(&dashboard.processes);
    catalog_free(&dashboard.catalog);
    return done;
}
