/* Lays out a record's trials for judging. A family is one of the contract's cells with the
   benchmarks that were parsed from its runs: they share rounds, and stop together. */
#ifndef TARE_JUDGE_FAMILY_H
#define TARE_JUDGE_FAMILY_H

#include "judge/verdict.h"

struct member {
    const char *name;
    const struct cell *cell; /* NULL if the record has no trial of it */
    /* A side's trials by round, with NULL for a gap; under unpaired, as they come. */
    const struct trial **trials[SIDE_COUNT];
    size_t counts[SIDE_COUNT];
    bool sound; /* nothing failed or is missing, so it gets figures */
};

struct family {
    const struct contract_cell *cell;
    VECTOR(struct member) members; /* the cell itself first */
    size_t pairs;
};

struct families VECTOR_OF(struct family);

/* A family for each of the contract's cells. Fails on a cell that belongs to none. */
bool families_find(const struct record *record, const struct contract *contract,
                   struct families *families, struct error *error);
void families_free(struct families *families);

/* Fills in the members' trials, and rejects what failed, is missing or ran out of turn.
   Fails on a round out of range, or a repeated trial or order. */
bool family_lay_out(struct family *family, struct verdict *verdict, struct error *error);

#endif
