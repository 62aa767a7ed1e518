/* Resource snapshots: the CPU time and peak memory of services that tare can't see, as a
   command prints them. Each block of `key=value` lines opens with `pod=NAME`. */
#pragma once

#include <stdint.h>

#include "util/text.h"

enum pod_key { POD_CPU_TICKS, POD_START_TICKS, POD_RSS_HWM_KIB, POD_KEY_COUNT };

struct pod {
    uint64_t values[POD_KEY_COUNT];
    bool given[POD_KEY_COUNT];
};

/* Zero-initialise to use. */
struct resources {
    struct name_table names;
    VECTOR(struct pod) pods;
};

/* Messages start with `name`. The caller frees the snapshot even after a failure. */
bool resources_parse(const char *text, size_t length, const char *name, struct resources *resources,
                     struct error *error);
void resources_free(struct resources *resources);

/* Sums over the pods, which saturate. */
struct resource_use {
    double cpu_seconds;
    uint64_t peak_rss_bytes;
};

/* Fails, with the reason that the trial failed, if the pods are not the same processes in
   both snapshots. */
bool resources_difference(const struct resources *before, const struct resources *after,
                          uint64_t ticks_per_second, struct resource_use *use, struct error *error);
