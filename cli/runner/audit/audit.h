/* An audit: finds what each side of each cell really runs, shows it, and refuses a comparison that
   could not have failed. It comes between the setups and the timed trials, and touches none. */
#pragma once

#include "rundir/journal.h"
#include "runner/audit/sameness.h"
#include "runner/schedule/progress.h"

/* A file that a side uses, and that a later setup must leave alone. */
struct held_file {
    char *path, *spelt; /* as in struct used_file */
    struct slot holder;
    struct file_state state;
    bool is_code;
};

/* Set the first five and `origins.progress`, and leave the rest zero. */
struct audit {
    const struct prepared_run *run;
    struct lane *lane;
    struct progress *progress;
    struct record *record;
    const struct journal *journal;
    bool has_refused;
    struct footprint footprints[SIDE_COUNT]; /* of the cell in hand */
    VECTOR(struct held_file) held;
    struct name_table held_paths;
    struct origins origins;
    struct name_table audited; /* the written cells of which a listed one has been */
    size_t shown;
};

/* Around a side's setup. The second sets `*warmed_up` if it has run an unmeasured trial, and gives
   STEP_FAILED if that half failed. */
void audit_before_setup(struct audit *audit, const struct slot *slot);
enum step audit_after_setup(struct audit *audit, const struct slot *slot, bool *warmed_up,
                            struct error *error);

/* Once all the cell's sides are set up, or have failed to be. */
enum step audit_cell(struct audit *audit, size_t cell, struct error *error);

void audit_free(struct audit *audit);
