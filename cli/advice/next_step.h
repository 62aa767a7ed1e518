/* What would most likely decide an undecided budget, worked out from the pairs so far. */
#pragma once

#include "judge/verdict.h"

/* An undecided result under a rule that stops early, and where it stands. */
struct doubt {
    const struct record *record;
    const struct contract *contract;
    const char *cell;
    const struct result *result;
    double spent_seconds; /* by a run that goes on; else 0 */
};

/* About how many pairs it takes as it is set up, those so far included. */
double doubt_pairs_needed(const struct doubt *doubt);

/* A change to the command that ran. Zero-initialise to use. */
struct next_step {
    char *reason;   /* a sentence with no final stop */
    bool continues; /* the same run, where otherwise a new one starts */
    bool leaves_lockstep;
    struct text_list flags; /* each "NAME" or "NAME=VALUE", in place of any of that name */
};
void next_step_free(struct next_step *step);

void next_step_for(const struct doubt *doubt, struct next_step *step);

/* For the result that is furthest from a decision. False if the verdict has no such doubt. */
bool next_step_of(const struct verdict *verdict, struct next_step *step);
