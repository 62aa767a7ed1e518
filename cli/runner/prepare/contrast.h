/* A contrast: what tells a cell's two sides apart, by the contract's text. */
#pragma once

#include "runner/prepare/footprint.h"
#include "runner/prepare/prepared_run.h"

struct contrast {
    bool revisions; /* a side has `git` */
    bool variables;
    bool builds;                 /* by their text, or by a variable that is theirs */
    bool setups;                 /* by their text */
    bool prepares;               /* likewise */
    bool commands;               /* those of a trial, by their text or a variable that they name */
    const char *search_variable; /* one that differs and is for finding code, such as PYTHONPATH */
    bool has_other_variables;    /* that differ, and may be for the program itself */
    bool placements; /* only a hook does, which builds the program or puts it in place */
};

static inline bool contract_cell_is_gated(const struct contract_cell *cell)
{
    return cell->budgets.count || !cell->has_budgeted || cell->budgeted.count;
}

/* The sides' folders may be unknown as yet. */
struct contrast contrast_of(const struct prepared_run *run, size_t index);

/* Whether the text, or a script that it names, uses a variable in which the settings differ. */
bool text_tells_apart(const char *text, const struct setting *a, const struct setting *b);

/* The files that a trial's commands name. */
void contrast_name_files(const struct prepared_run *run, const struct slot *slot,
                         struct footprint *footprint);

/* What to say if the cell's `run` hides those in which the sides differ, or NULL. It is sure to be
   a mistake if it repeats one side's, and no cell runs the other's. The caller frees it. */
char *contrast_find_hidden_run(const struct prepared_run *run, size_t index, bool *is_sure);

/* Refuses a cell that hides all in which the sides are written to differ. */
bool contrast_check(const struct run_request *request, struct error *error);

/* Appends lines on what each side will run, as far as can be known before it is built. */
void contrast_write_plan(const struct run_request *request, struct buffer *out);
