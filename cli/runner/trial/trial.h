/* One trial on one lane: prepare, services, the workload, and conclude. */
#pragma once

#include "runner/prepare/prepared_run.h"
#include "runner/services/services.h"
#include "runner/trial/pipeline.h"

/* Set the slot and leave the rest zero for a plain trial. */
struct trial_order {
    struct slot slot;
    const char *log_folder; /* keeps what the commands print */
    const struct wrapper *wrapper;
    struct meeting *meeting; /* in lockstep; see pair.h */
};

/* What was seen of a trial, before it becomes values; see trial_values.h. It holds nothing of the
   lane's, so it may be kept while the lane goes on. */
struct trial_outcome {
    struct slot slot;
    char *failure;   /* the reason, for STEP_FAILED; the rest may then be empty */
    bool is_lacking; /* it is a listed benchmark that only the other side has */
    struct job_run workload;
    struct pipeline pipeline;    /* empty without --stage */
    struct snapshot instruments; /* the workload's */
    char *unread;                /* why some instruments could not be read */
    struct services services;
    struct trial_outcome *control; /* in lockstep: this side in the round's plain pair, if any */
    const char *counted_by;        /* what gave its instructions, if the hardware did not */
};

/* Changes nothing but the lane, the log folder and `outcome`, so that other threads may run trials
   of the same run on other lanes meanwhile. The caller frees the outcome, whatever the result. */
enum step trial_run(const struct prepared_run *run, struct lane *lane,
                    const struct trial_order *order, struct trial_outcome *outcome,
                    struct error *error);

void trial_outcome_free(struct trial_outcome *outcome);
