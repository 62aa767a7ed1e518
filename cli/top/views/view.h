/* A view: one screen's worth of a process, or the list of processes. To add one, write
   view_NAME.c and give it a row in dashboard.c. */
#pragma once

#include "top/readings/catalog.h"
#include "top/readings/watch.h"
#include "top/screen/figures.h"
#include "top/screen/list.h"

/* From this height a view can afford blank lines, and from this width things side by side. */
enum { ROOMY_HEIGHT = 30, WIDE_WIDTH = 130 };

struct scene {
    const struct catalog *catalog;
    struct watch *watch; /* NULL in the list of processes */
    struct list *list;
    bool since_start; /* by choice, or for want of an interval */
};

struct view {
    const char *title;
    const char *const *sorts; /* the names of its orders; NULL ends them */
    bool has_window;          /* whether it heeds `since_start` */
    bool (*has_content)(const struct snapshot_process *process);
    /* Offers every row to the scene's list. */
    void (*offer_rows)(const struct scene *scene);
    /* Called only when the list has a row. */
    void (*draw)(const struct scene *scene, struct canvas canvas);
};

extern const struct view processes_view;
extern const struct view metrics_view;
extern const struct view heatmap_view;
extern const struct view engine_view;
extern const struct view checkpoints_view;
extern const struct view stages_view;
