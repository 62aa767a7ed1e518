/* What the program needs to know of this machine, beyond the library's os/self.h. */
#pragma once

#include "provenance/fields.h"

/* A folder whose files lie in memory. */
#define MEMORY_FOLDER "/dev/shm"

/* Why a process's counts of bytes are absent, where they are. */
#define IO_UNREADABLE "/proc/PID/io can't be read"

/* Leaves NULL or 0 what is unknown. The CPUs and memory are those that tare may use, and the
   disk is the one that holds `folder`. */
struct host machine_describe(const char *folder);
uint64_t machine_ticks_per_second(void); /* of CPU time, as processes report it */
