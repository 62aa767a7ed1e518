/* What the program needs to know of this machine, beyond the library's os/self.h. */
#pragma once

#include <stdint.h>

/* A folder whose files lie in memory. */
#define MEMORY_FOLDER "/dev/shm"

/* Why a process's counts of bytes are absent, where they are. */
#define IO_UNREADABLE "/proc/PID/io can't be read"

/* Each is NULL or 0 where it is unknown. The caller frees the first. */
char *machine_cpu_model(void);
uint64_t machine_memory_bytes(void);
uint64_t machine_free_disk_bytes(const char *folder);
uint64_t machine_ticks_per_second(void); /* of CPU time, as processes report it */
