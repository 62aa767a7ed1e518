/* One process or program over time: its last two readings, and a short history of each series. */
#pragma once

#include "top/readings/feed.h"
#include "top/readings/heat.h"
#include "util/error.h"

enum {
    HISTORY_LENGTH = 120, /* readings */
    /* Past this many series, a heatmap's history starts when the series is first shown. */
    MOST_HEAT_HISTORIES = 256,
    READINGS_IN_USE = 10, /* for which a series' buckets are read after they were last shown */
};

/* What is remembered of one series. Histories are rings, indexed by the reading's number. */
struct track {
    char *name;
    uint64_t key;
    const struct snapshot_series *earlier; /* NULL if the last reading lacked it */
    double rate;                           /* of a total, per second; NaN if unknown */
    struct heat_column **heat;             /* NULL, or a ring with NULL where it is unknown */
    size_t first_reading;
    size_t used_until;           /* the last reading that is to have its buckets */
    float trend[HISTORY_LENGTH]; /* the rate of a total, or else the level */
};

enum watch_state { WATCH_RUNNING, WATCH_EXITED, WATCH_SAVED };

struct watch {
    enum watch_state state;
    struct snapshot_process now;
    struct snapshot_process earlier;
    struct track **tracks; /* one for each of now.series */
    double interval;       /* seconds between the two; NaN unless it is running and has two */
    size_t reading;        /* the number of the latest, from 0 */
    double times[HISTORY_LENGTH];
    size_t heat_histories;
    struct process_usage usage;
    double cpu_shares[HISTORY_LENGTH]; /* of one core; this and the RSS have the newest first */
    double rss_bytes[HISTORY_LENGTH];
    struct feed feed;
    bool awaits_buckets;  /* the screen lacks figures that the next readings will bring */
    struct error problem; /* why the latest reading failed, or "" */
};

/* Takes the catalog's process over, and leaves it empty until watch_close puts the latest reading
 * there. */
struct watch *watch_open(struct catalog *catalog, size_t position);
void watch_close(struct watch *watch, struct snapshot_process *process);

/* Takes another reading of a running process. If that fails the old one stays. */
void watch_refresh(struct watch *watch);

/* Starts the heatmap history of the series at `position`, if it has none. */
void watch_keep_heat(struct watch *watch, size_t position);

/* Fills `values` with the series' trend, the newest first, and gives their number. */
int watch_trend(const struct watch *watch, size_t position, double values[HISTORY_LENGTH]);

/* The position of the series with that name and those label values, in the order of their
   names and ended by NULL; or NAME_NOT_FOUND, which has an empty trend. */
size_t watch_find(const struct watch *watch, const char *name, const char *const *labels);

/* The heatmap column of `back` readings ago, or NULL. */
const struct heat_column *watch_heat(const struct watch *watch, size_t position, int back);

/* The seconds since `back` readings ago, or NaN. */
double watch_age(const struct watch *watch, int back);

/* The rise per second of a total between the two readings, or NaN. */
double watch_rate(const struct watch *watch, uint64_t now, uint64_t earlier);

/* Has the series' buckets read for a while, and gives whether they are there already. */
bool watch_use_buckets(struct watch *watch, size_t position, bool since_start);

/* A copy of a timer's or histogram's observations, in the last interval or in all. Release
   it with distribution_free. It is empty until watch_use_buckets, which this calls, gives true. */
struct distribution watch_distribution(struct watch *watch, size_t position, bool since_start);

/* A counter's or gauge's value, or the number of things in any other series. */
double series_amount(const struct snapshot_series *series);
