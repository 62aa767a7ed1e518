/* Numbers as machines read them: exact, and the same in every locale. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

void buffer_append_u64(struct buffer *buffer, uint64_t value);
void buffer_append_i64(struct buffer *buffer, int64_t value);

/* The first of 15, 16 and 17 digits that reads back as `value`; "NaN", "+Inf"
   and "-Inf" for the rest. */
void buffer_append_double(struct buffer *buffer, double value);

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t saturating_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}
