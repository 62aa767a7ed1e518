/* The short way to a verdict on counts that barely vary. */
#pragma once

#include "rules/rule.h"

/* The share of alpha that it spends; the sign test gets the rest. */
#define STEADY_SHARE 0.25

/* The pair at which it looks, given m / alpha. */
size_t steady_pairs(double odds);

/* What the first `pairs` decide; inconclusive if the counts vary, or lie near the bound. */
enum status steady_status(const struct test *test, const struct result *result, size_t pairs);
