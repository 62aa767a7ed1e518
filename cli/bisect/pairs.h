/* Runs two built commits against each other, through the one runner. */
#pragma once

#include "bisect/workshop.h"
#include "judge/verdict.h"

/* One run of two commits, with its verdict. Zero-initialise it, and don't move it once it has run.
 */
struct pair_run {
    struct contract contract; /* the request's, with both sides like its candidate */
    struct record record;
    struct verdict verdict;
};

/* The older commit is the reference. STEP_FAILED says that a commit did not run or gave a wrong
   result, and sets `*failed` to its side, or to SIDE_COUNT if that is not known. */
enum step pair_run_take(struct pair_run *run, struct run_request request,
                        const struct commit *older, const struct commit *newer, enum side *failed,
                        struct error *error);
void pair_run_free(struct pair_run *run);

/* Follows the budget that the run broke furthest, or else the one that moved most either way.
   Unless NULL, `cell` narrows the choice. */
bool focus_choose(struct focus *focus, const struct verdict *verdict, const char *cell,
                  struct error *error);

/* How many rounds give the search one pair of values: one, or enough to show the statistic. */
uint32_t focus_rounds(const struct focus *focus);

/* The change in those that end with `round`. NaN if a side has no value, and `*lacking` then
   names it. */
double focus_change(const struct focus *focus, const struct record *record, uint32_t round,
                    enum side *lacking);

/* The value that lies `change` from `value`. */
double focus_move(const struct focus *focus, double value, double change);
