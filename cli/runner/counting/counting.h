/* Instruction counts on a machine without hardware counters. Each round gets one more trial of each
   side, under valgrind, of which the count alone is kept. */
#pragma once

#include "runner/trial/trial.h"

/* Sets `*valgrind` to the program, which the caller frees, or to NULL if the run needs no counts
   or the hardware gives them. Fails if what is asked for can't be counted here. */
enum step counting_choose(const struct run_request *request, struct lane *lane, char **valgrind,
                          struct error *error);

/* One cell's counted trials of the round in hand. Zero-initialise to use. */
struct counts {
    bool suffice;   /* every budget on them is decided */
    uint32_t round; /* 0 if there are none */
    struct trial_outcome outcomes[SIDE_COUNT];
};

/* Counts both sides of the slot's round, unless that is done or not needed. It comes before the
   round's first trial, so that the timed ones stay adjacent. */
enum step counting_take(const struct prepared_run *run, const char *valgrind, struct lane *lane,
                        const struct slot *slot, struct counts *counts, struct error *error);

/* Puts its count into a timed trial's outcome. Fails if the side ran well but not under valgrind,
   which is no fault of the candidate's. */
bool counting_apply(const struct counts *counts, struct trial_outcome *outcome,
                    struct error *error);

void counts_free(struct counts *counts);
