/* `tare run --stage NAME='CMD'...`: a workload of several commands, each a stage. */
#pragma once

#include "runner/trial/workload.h"
#include "snapshot/snapshot.h"
#include "values/value_sink.h"

/* What a trial's commands did, as far as they got. */
struct pipeline_step {
    const char *name;
    struct launch_reply reply;
    uint64_t ended_unix_ns; /* the segments made until then are its own, or an earlier step's */
    bool has_items;
    uint64_t items;
};
struct pipeline VECTOR_OF(struct pipeline_step);

/* Reads each NAME=CMD into `stages`, and gives one command that stands for them all in the
   contract. The caller frees it; NULL on failure. */
char *pipeline_parse(const struct text_list *given, struct text_pairs *stages, struct error *error);

/* Runs the stages in turn, until one fails, in place of the job's own command. `run` gets
   their sum and the last one's output. The first gets the input, and the time limit is for all. */
enum step pipeline_run(const struct text_pairs *stages, struct lane *lane,
                       const struct wrapper *wrapper, struct job job, struct job_run *run,
                       struct pipeline *pipeline, struct error *error);

/* Renames the stages inside each step's programs to STEP/NAME. */
void pipeline_nest_stages(const struct pipeline *pipeline, struct snapshot *snapshot);

/* Adds each step as a stage. */
void pipeline_add_values(const struct value_sink *whole, const struct pipeline *pipeline,
                         const struct snapshot *snapshot, bool heap);

/* Notes the step that failed, if one did. */
void pipeline_note_unfinished(const struct pipeline *pipeline, struct trial *trial);
