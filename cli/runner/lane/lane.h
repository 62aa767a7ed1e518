/* A lane: all that one trial at a time needs to itself. Lanes share nothing, so each may be used
   by a thread of its own. */
#pragma once

#include "process/job.h"

/* Zero-initialise, and don't move it once it is open. */
struct lane {
    /* A launcher ends all its processes at once, so each lifetime has its own. */
    struct launcher run_launcher;      /* what builds and setups leave lasts for the run */
    struct launcher trial_launcher;    /* what `prepare` leaves lasts for the trial */
    struct launcher workload_launcher; /* nothing outlasts these two's commands */
    struct launcher probe_launcher;
    VECTOR(struct launcher) service_launchers;
    cpu_set_t cpus;    /* of workloads and services */
    struct lane *twin; /* in lockstep: for a pair's second trial, on the same CPUs */
    size_t last_cpu;

    struct text_list roots; /* all that is to be removed at the end */
    char *files;            /* a folder on disk, for as long as the lane lasts */
    char *memory;           /* the same in memory, where the machine allows */
    char *trial_files;      /* TARE_TMP */
    char *segments;         /* the workload's TARE_DIR */
    VECTOR(uint16_t) ports; /* the current trial's */
};

/* `cpus` is a list such as "4-7", or NULL for any. The caller closes the lane even after a
   failure. */
bool lane_open(struct lane *lane, const char *cpus, size_t service_count, struct error *error);
void lane_close(struct lane *lane);

/* Readies an open lane, which has no services, for lockstep. */
bool lane_open_twin(struct lane *lane, struct error *error);

/* The lane's CPUs take turns, so that a run is not stuck on a crowded one. */
int lane_next_cpu(struct lane *lane);

/* Exchanges the lane's ports for TCP ports that are free just now, and are no other lane's. */
bool lane_renew_ports(struct lane *lane, size_t count, struct error *error);

/* Leaves an empty, private folder at `path`. */
bool scratch_renew(const char *path, struct error *error);
