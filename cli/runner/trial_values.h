/* The one place where a finished trial's usage, output and segments become values. */
#ifndef TARE_RUNNER_TRIAL_VALUES_H
#define TARE_RUNNER_TRIAL_VALUES_H

#include "runner/pipeline.h"
#include "runner/services.h"
#include "values/instruments.h"

struct finished_trial {
    const struct contract *contract;
    const struct slot *slot;
    const char *failure;             /* NULL if it completed; if not, the rest may be empty */
    const struct job_run *workload;  /* NULL for a listed benchmark that this side lacks */
    const char *segments;            /* the folder of the workload's */
    const struct pipeline *pipeline; /* empty without --stage */
    struct services *services;
};

/* Adds the trial to the record. Gives false if it was recorded as failed. */
bool trial_values_record(struct record *record, const struct finished_trial *finished);

/* Adds the figures of a command's process tree. */
void trial_values_add_process_tree(const struct value_sink *sink, const struct launch_reply *reply);

/* The JSON object on the output's last line, to be released with json_object_put; NULL if
   that line is something else, with a message only if it looks like an object. */
struct json_object *workload_result(const struct capture *output, struct error *why_not);

#endif
