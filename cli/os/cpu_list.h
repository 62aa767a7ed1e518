/* A list of CPUs as taskset takes it: `2`, `0,2` or `4-7`. */
#ifndef TARE_OS_CPU_LIST_H
#define TARE_OS_CPU_LIST_H

#include <sched.h>

#include "util/error.h"

/* Refuses a CPU that tare itself is not allowed to use. */
bool cpu_list_parse(const char *text, cpu_set_t *cpus, struct error *error);

#endif
