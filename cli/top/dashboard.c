/* The dashboard's state: the process that is open, its views and their rows. */
#include "top/dashboard.h"

#include <math.h>

#include "os/seconds.h"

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

void dashboard_read_soon(struct dashboard *dashboard)
{
    dashboard->rows_are_stale = true;
    dashboard->paused = false;
    dashboard->next_reading = monotonic_seconds() + fmin(dashboard->interval, SOON_SECONDS);
}

void dashboard_open_process(struct dashboard *dashboard, size_t position)
{
    dashboard->opened = position;
    dashboard->opens_first = false;
    dashboard->view = 0;
    dashboard->watch = watch_open(&dashboard->catalog, position);
    find_views(dashboard);
    dashboard_read_soon(dashboard);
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
    dashboard_read_soon(dashboard);
}

void dashboard_take_reading(struct dashboard *dashboard)
{
    if (dashboard->watch) {
        watch_refresh(dashboard->watch);
        find_views(dashboard);
    } else {
        catalog_refresh(&dashboard->catalog);
    }
    dashboard->rows_are_stale = true;
    dashboard_update_rows(dashboard);
}

void dashboard_open_first_arrival(struct dashboard *dashboard)
{
    size_t position;
    if (dashboard->opens_first && catalog_only_process(&dashboard->catalog, &position))
        dashboard_open_process(dashboard, position);
    dashboard->opens_first &= dashboard->catalog.entries.count == 0;
}

void dashboard_update_rows(struct dashboard *dashboard)
{
    if (!dashboard->rows_are_stale)
        return;
    struct scene scene = dashboard_scene(dashboard);
    scene.list->rows.count = scene.list->offered = 0;
    if (!dashboard->watch || dashboard->shown[dashboard->view])
        dashboard_view(dashboard)->offer_rows(&scene);
    list_end(scene.list);
    dashboard->rows_are_stale = false;
}

void dashboard_free(struct dashboard *dashboard)
{
    put_process_back(dashboard);
    list_free(&dashboard->processes);
    catalog_free(&dashboard->catalog);
}
