/* A list of CPUs as taskset takes it: `2`, `0,2` or `4-7`. */
#pragma once

#include <sched.h>

#include "util/error.h"

/* Refuses a CPU that tare itself is not allowed to use. */
bool cpu_list_parse(const char *text, cpu_set_t *cpus, struct error *error);
