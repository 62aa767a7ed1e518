/* The facts about this machine that go into a record. */
#ifndef TARE_RUNNER_PREPARE_HOST_H
#define TARE_RUNNER_PREPARE_HOST_H

#include "record/provenance.h"

/* Fills an empty host. Free disk is that of the file system which holds `folder`. */
void host_describe(struct host *host, const char *folder);

#endif
