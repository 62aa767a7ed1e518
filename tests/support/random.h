/* Seeded random numbers, so that a property test runs the same cases every time. */
#ifndef TARE_TESTS_RANDOM_H
#define TARE_TESTS_RANDOM_H

#include <stdint.h>

/* xorshift64. The state must not be 0. */
static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(next_random(state) >> 32) % bound;
}

/* A state for the case of that number, whatever the cases before it drew. */
static inline uint64_t random_for_case(unsigned number)
{
    uint64_t state = (number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    next_random(&state);
    return state;
}

#define RANDOM_CHOICE(state, array) ((array)[random_below(state, sizeof(array) / sizeof *(array))])

#endif
