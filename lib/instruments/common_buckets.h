/* The buckets of a histogram's common stripe, which any thread changes with an atomic swap. */
#pragma once

#include "instruments/registry.h"

/* `number` is the value's bucket. It locks only to make a range. */
void common_buckets_record(const struct shared_stripe *common, bool real, size_t number,
                           uint64_t value, uint64_t weight);

/* Shows readers a zeroed range of either sort, in any histogram's stripe. */
void range_link(struct stripe *stripe, struct bucket_range *range, size_t number);

static inline uint64_t bucket_count_with(uint64_t count, uint64_t weight)
{
    count = saturating_add(count, weight);
    return count < BUCKET_COUNT_LIMIT ? count : BUCKET_COUNT_LIMIT;
}
