/* Decides what is judged in a cohort: which metric has which budget, and which names are
   new, lost or were never measured. It looks at the first pair alone, so that the number
   of tests is fixed before their results are seen. */
#pragma once

#include "judge/cohort.h"

struct agenda_item {
    const struct member *member;
    struct result result; /* with its metric, budget, direction, slack and `exact` */
    bool has_tail_budget; /* another item judges a statistic of its metric */
};
struct agenda VECTOR_OF(struct agenda_item);

/* What drafting remembers from one cohort to the next. Zero-initialise to use. */
struct drafter {
    uint8_t *seen;        /* by metric; all zero between calls */
    bool *settled;        /* by budget of the contract: its reach over the record was checked */
    bool *measured_first; /* by metric: some cell's first pair has it */
    struct name_table warned;
};
void drafter_free(struct drafter *drafter);

/* Fails, asking for the direction, where a doubtful guess that release 1.0 stored lets a judged
   result through that the other direction would not. */
bool agenda_check_guess(const struct verdict *verdict, const struct result *result,
                        struct error *error);

/* Fails on a budget that can't be applied to its metric. */
bool agenda_draft(struct drafter *drafter, const struct cohort *cohort, struct verdict *verdict,
                  struct agenda *agenda, struct error *error);
