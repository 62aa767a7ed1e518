/* Lays each of a profile's stacks to one function, and ranks the functions by what they gained. */
#pragma once

#include "judge/verdict.h"

/* Appends a lead for each function that has a cost, whether or not it `is_clear`, with the largest
   gain first. For a profile of one side, the whole cost counts as the gain. They point into the
   profile; `leads_free` releases them. */
void blame_profile(const struct profile *profile, struct leads *leads);
