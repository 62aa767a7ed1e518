/* What a command used, and the line that it printed, as a trial's values. */
#pragma once

#include "process/job.h"
#include "values/value_sink.h"

/* Adds the figures of a command's process tree. */
void command_values_add_usage(const struct value_sink *sink, const struct launch_reply *reply);

/* Those of them that a service has too, which covers only a stretch of its life. */
void command_values_add_tree(const struct value_sink *sink, const struct tree_usage *usage,
                             bool is_whole_life);

/* The JSON object on the output's last line, to be released with json_object_put; NULL if
   that line is something else. */
struct json_object *workload_result(const struct capture *output);

/* Adds that object's numbers. */
void command_values_add_result(const struct value_sink *sink, const struct capture *output);

/* Warns of a program that a shell did not find, as in a makefile's recipe. */
void command_values_note_errors(const struct value_sink *sink, const struct capture *errors);
