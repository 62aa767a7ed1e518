/* What the user says of a run, and the stamp that follows from it: measured or smoke. */
#pragma once

#include "record/record.h"

struct run_labels {
    const char *box, *corpus;
    const char *kind; /* of run, which a record calls its `profile` */
    bool require_measured;
};

/* Refuses a run that must be measured and would be smoke. */
bool stamp_check(const struct run_labels *labels, struct error *error);

/* For a record that has its host. This reads the whole corpus. */
void stamp_record(const struct run_labels *labels, struct record *record);
