/* Decides what is judged in a family: which metric has which budget, and which names are
   new, lost or were never measured. It looks at the first pair alone, so that the number
   of tests is fixed before their results are seen. */
#ifndef TARE_JUDGE_PLAN_H
#define TARE_JUDGE_PLAN_H

#include "judge/family.h"

struct planned {
    const struct member *member;
    struct result result; /* with its metric, budget, direction, slack and `exact` */
};
struct plan VECTOR_OF(struct planned);

/* What planning remembers from one family to the next. Zero-initialise to use. */
struct planner {
    uint8_t *seen;        /* by metric; all zero between calls */
    bool *settled;        /* by budget of the contract: its reach over the record was checked */
    bool *measured_first; /* by metric: some cell's first pair has it */
    struct name_table warned;
};
void planner_free(struct planner *planner);

/* Fails on a budget that can't be applied to its metric. */
bool plan_family(struct planner *planner, const struct family *family, struct verdict *verdict,
                 struct plan *plan, struct error *error);

/* Refuses a round limit at which none of `tests` paired tests could fail. */
bool check_rounds_suffice(const struct contract *contract, double tests, struct error *error);

#endif
