/* The one collector of a segment folder. It reads every segment, folds those whose
   processes have ended, saves the accounts, and only then removes them. */
#pragma once

#include "serve/collect/accounts.h"
#include "serve/collect/claim.h"
#include "serve/collect/series_sets.h"

/* Zero-initialise to use. One thread at a time. */
struct collector {
    struct claim claim;
    struct accounts accounts;
    /* Unless NULL, it sees each ended process before its gauges are dropped, oldest first. */
    void (*on_end)(void *listener, const struct snapshot_process *process);
    void *listener;

    /* Of the last reading of the folder. */
    struct name_table skipped; /* a message for each segment that could not be read */
    size_t reserved_series;    /* left out for OWN_METRIC_PREFIX */
    bool failing;              /* the folder itself could not be read */

    uint64_t folded_count;
    uint64_t save_failures;
    bool save_failing;
    bool totals_unsaved;
    bool readings_unsaved;
    bool warned_of_removal;

    /* When collector_tick next does each, on the monotonic clock. */
    double read_due;
    double save_due;
    double sweep_due;
};

/* Takes the folder and loads its totals. Free the collector whether or not this succeeds. */
bool collector_open(struct collector *collector, const char *folder, struct error *error);

/* Brings the accounts up to date for a scrape. Fails only if the folder can't be read. */
bool collector_refresh(struct collector *collector, struct error *error);

/* Call about once a second, so that the folder stays small while nobody scrapes. */
void collector_tick(struct collector *collector);

/* A last reading and save. If it fails, no segment has been removed unsaved. */
bool collector_finish(struct collector *collector, struct error *error);

void collector_free(struct collector *collector);
