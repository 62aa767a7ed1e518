/* Ranks commands that ran in shuffled rounds: which is fastest, and by how much. */
#pragma once

#include "record/record.h"

struct rank {
    const struct cell *cell;
    double pace;        /* its median share of a round, by which drift cancels out */
    double ratio;       /* the median over the rounds of its time to the fastest's */
    double interval[2]; /* NaN if the rounds are too few */
};
struct ranking VECTOR_OF(struct rank);

/* Whether the record is of several commands, and no reference, in shuffled rounds. */
bool record_is_ranking(const struct record *record);

/* Fastest first, from the rounds in which every command completed; empty if there is none.
   The intervals hold together with 99% confidence, whichever command comes out fastest. */
void ranking_find(const struct record *record, struct ranking *ranking);

/* The least rounds that give so many commands their intervals. */
size_t ranking_rounds_needed(size_t commands);
