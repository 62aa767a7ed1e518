/* The signed gauge, whose value is its common word plus its lanes, modulo 2^64. A thread gets a
   lane of its own to add to once threads keep colliding on the common word. */
#pragma once

#include "instruments/registry.h"

/* Needs no lock. */
int64_t gauge_total(const struct shared_stripe *gauge);
