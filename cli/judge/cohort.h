/* Lays out a record's trials for judging. A cohort is one of the contract's cells with the
   benchmarks that were parsed from its runs: they share rounds, and stop together. */
#pragma once

#include "judge/verdict.h"

struct member {
    const char *name;
    const struct cell *cell; /* NULL if the record has no trial of it */
    /* A side's trials by round, with NULL for a gap; if the rule pools them, as they come. */
    const struct trial **trials[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
    bool reference_ran; /* some trial of it has values */
    bool sound;         /* nothing failed or is missing, so it gets figures */
};

static inline const struct trial *member_trial(const struct member *member, size_t side,
                                               size_t index)
{
    return index < member->counts[side] ? member->trials[side][index] : NULL;
}

struct cohort {
    const struct contract_cell *cell;
    VECTOR(struct member) members; /* the cell itself first */
    size_t pairs;
};

struct cohorts VECTOR_OF(struct cohort);

/* A cohort for each of the contract's cells. Fails on a cell that belongs to none. */
bool cohorts_find(const struct record *record, const struct contract *contract,
                  struct cohorts *cohorts, struct error *error);
void cohorts_free(struct cohorts *cohorts);

/* Fills in the members' trials, and rejects what failed, is missing or ran out of turn.
   Fails on a round out of range, or a repeated trial or order. */
bool cohort_lay_out(struct cohort *cohort, struct verdict *verdict, struct error *error);
