/* What other tools' units mean: "ns/op", "ops/ms", "MB/s", "p99-ns", "cycles/iter". */
#pragma once

#include "formats/core/decimal.h"

struct foreign_unit {
    enum unit unit; /* UNIT_COUNT for one that tare doesn't know */
    struct scale scale;
    bool per_operation;
    size_t subject_length; /* of the label's start that says what is measured, as in "p99" */
};

struct foreign_unit foreign_unit_parse(const char *label);

/* The metric that a value with only this label belongs to. The caller frees it. */
char *foreign_unit_metric(const char *label);

/* `name` with the ending that says its unit, as in "gc.time_seconds". The caller frees it. */
char *foreign_unit_name_with(const char *name, enum unit unit);
