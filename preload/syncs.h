/* The timer of the process's syncs. */
#pragma once

#include "snapshot/snapshot.h"

/* Once, at the start. */
void syncs_open(void);

/* For the hooks. */
void syncs_record(uint64_t elapsed_ns);
bool syncs_read(struct distribution *syncs);
uint64_t syncs_of_thread(void);
