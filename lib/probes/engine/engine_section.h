/* The engine hubs of a process in a snapshot: process_section(process, &engine_probe).
   A merged process has only their derived series, and subtraction leaves them whole. */
#pragma once

#include "probes/engine/engine_backends.h"
#include "snapshot/probe.h"

enum {
    TIER_COUNT = TARE_TIER_DISK + 1,
    LISTED_OPERATOR_LIMIT = 4096,
    PLAN_NODE_LIMIT = 4096, /* and every depth is less */
};

/* Backends have names in this process, and depths are within their limit, whatever the section was
 * read from. */
struct engine_section {
    tare_engine_snapshot *engines; /* oldest first */
    size_t count;
};

extern const struct probe_type engine_probe;

/* "device", "host", "disk". */
extern const char *const tier_names[TIER_COUNT];

double mean_batch_ms(const tare_operator_snapshot *op);

/* The listed operator that the node runs as, or NULL. */
const tare_operator_snapshot *plan_node_operator(const tare_engine_snapshot *engine,
                                                 const tare_plan_node_snapshot *node);
