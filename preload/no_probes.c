/* This copy of libtare reads nothing but its own timer. An empty table keeps the probes'
   readers out of every program that it is loaded into. */
#include "snapshot/probe.h"

const struct probe_type *const probe_types[PROBE_LIMIT + 1] = {NULL};
