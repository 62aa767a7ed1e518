/* A profile's stacks, summed by the function that each is laid to: the innermost of the user's
   own, so that time in libc or the kernel is its caller's. */
#pragma once

#include "record/profile.h"

#define NO_FRAME UINT32_MAX

/* What is laid to one function while it runs, or while it waits. */
struct account {
    uint32_t frame;
    bool waiting;
    double *runs[SIDE_COUNT];
    double means[SIDE_COUNT];
    VECTOR(const struct stack *) stacks;
};

/* One of the user's functions calling another, through any library between them. */
struct call {
    uint32_t caller; /* NO_FRAME for the outermost */
    uint32_t callee;
    double self[SIDE_COUNT];  /* per run: the callee's running cost under this caller, */
    double total[SIDE_COUNT]; /* and with its waits and all that it calls */
};

/* Set the first two, leave the rest zero, and count. */
struct tally {
    const struct profile *profile;
    bool counts_idle;

    uint32_t *twins;          /* for each frame, the one that it counts as; at first itself */
    struct name_table lifted; /* the calls whose cost is laid to the caller */

    VECTOR(struct account) accounts;
    VECTOR(struct call) calls;
    struct name_table account_keys, call_keys;
    double *run_totals[SIDE_COUNT];
};

/* Sums the stacks afresh, as after a change of `twins` or a call to `tally_lift`. */
void tally_count(struct tally *tally);

void tally_lift(struct tally *tally, const struct call *call);

/* The position in the stack of the frame that it is laid to. */
size_t tally_position(const struct tally *tally, const struct stack *stack);

/* The position of the user's function nearest above `position`; SIZE_MAX if there is none. */
size_t tally_caller(const struct tally *tally, const struct stack *stack, size_t position);

/* The account of a function while it runs, or NULL. */
const struct account *tally_find(const struct tally *tally, uint32_t frame);

/* What an account gained, and how many times over that stands clear of its noise. */
struct gain {
    double amounts[SIDE_COUNT];
    double change;
    double clarity; /* 1 is just clear */
};
struct gain tally_gain(const struct tally *tally, const struct account *account);

void tally_free(struct tally *tally);
