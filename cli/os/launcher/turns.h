/* Taking short turns on one CPU, as the sides of a lockstep pair do. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Moves the calling thread, and what it starts from now on, to that CPU. Sets errno on failure. */
bool turns_join(int cpu, cpu_set_t *usual);
void turns_leave(const cpu_set_t *usual);
