/* Puts named values into one trial, under a prefix such as "service.broker.". */
#pragma once

#include "record/record.h"

struct value_sink {
    struct record *record;
    struct trial *trial;
    const char *prefix; /* "" for the workload */
};

/* The index of the prefixed name, for a name that a program chose. It gets `user.` before it if
   tare, or another source in this trial, has that name. */
uint32_t sink_program_metric(const struct value_sink *sink, const char *name,
                             enum metric_source source);

void sink_mark_absent(const struct value_sink *sink, const char *name, const char *reason);

void sink_add_real(const struct value_sink *sink, const char *name, double value);
void sink_add_count(const struct value_sink *sink, const char *name, uint64_t count);

/* Marks the metric absent instead if `absent` gives a reason. */
void sink_add_count_unless(const struct value_sink *sink, const char *name, uint64_t count,
                           const char *absent);
