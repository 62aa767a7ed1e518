/* Finds a family's series by the values of its labels. */
#pragma once

#include "instruments/registry.h"

/* The key of the series, which is registered if it is new; 0 on failure. */
uint64_t family_lookup(struct tare_family *family, enum series_kind kind, const char *const *values,
                       size_t count);

/* The key of the one series of a family that has no labels; 0 on failure. */
uint64_t plain_series(enum series_kind kind, const char *name, const char *help,
                      const uint64_t *bounds, size_t bound_count);

/* Counts a value that the series could not take, in tare_rejected_total. */
void count_rejection(uint64_t key) __attribute__((cold));

/* What messages call the kind: "a counter". */
const char *kind_name(enum series_kind kind);
