/* The dashboard's state: the process that is open, its views and their rows. */
#pragma once

#include "top/views/view.h"

enum { MOST_VIEWS = 5 };

/* A reading comes this early while the screen lacks rates or quantiles for want of one. */
#define SOON_SECONDS 0.25

/* The views of a process, in the order of their tabs; NULL ends them. */
extern const struct view *const views[MOST_VIEWS + 1];

struct dashboard {
    struct catalog catalog;
    struct list processes;
    struct watch *watch; /* the open process, or NULL */
    size_t opened;       /* its place in the catalog */
    size_t view;
    struct list lists[MOST_VIEWS];
    bool shown[MOST_VIEWS]; /* whether the view has anything to show */
    bool rows_are_stale;
    bool opens_first; /* nothing was there at the start, so the first to come is opened */
    bool since_start;
    bool paused;
    bool typing_filter;
    bool showing_help;
    bool finished;
    bool interval_is_given;
    double interval;
    double next_reading; /* by monotonic_seconds */
};

const struct view *dashboard_view(const struct dashboard *dashboard);
struct scene dashboard_scene(struct dashboard *dashboard);

void dashboard_open_process(struct dashboard *dashboard, size_t position);
void dashboard_close_process(struct dashboard *dashboard);
/* Opens the only process, if it is the first to come. */
void dashboard_open_first_arrival(struct dashboard *dashboard);

void dashboard_read_soon(struct dashboard *dashboard);
void dashboard_take_reading(struct dashboard *dashboard);
void dashboard_update_rows(struct dashboard *dashboard);
void dashboard_draw(struct dashboard *dashboard, struct canvas screen); /* in frame.c */
void dashboard_free(struct dashboard *dashboard);
