/* The limits on what tare reads. docs/formats.md states them for users. */
#pragma once

#include <stddef.h>

#define MOST_FILE_BYTES ((size_t)1 << 30)
#define MOST_CONTRACT_BYTES ((size_t)16 << 20)

enum {
    MOST_NESTING = 64,
    MOST_YAML_NODES = 1000000,  /* with every alias expanded */
    MOST_YAML_ANCHORS = 1000,   /* and as many directives */
    MOST_LIST_ITEMS = 10000,    /* of any list or mapping in a contract but its cells */
    MOST_BUDGET_USES = 1000000, /* a contract's budgets times its cells */
    MOST_NAME_BYTES = 4096,
    MOST_CELLS = 100000,
    MOST_METRICS = 1000000,
    MOST_TRIALS = 10000000,
    MOST_ROUNDS = 10000000,
    MOST_FIELDS = 1000000000, /* trials times metrics, with a value or not */
};
