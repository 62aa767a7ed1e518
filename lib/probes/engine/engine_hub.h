/* The private side of hubs and operators. */
#pragma once

#include "base/name_table.h"
#include "probes/common/held_lock.h"
#include "probes/engine/engine_layout.h"

/* The keys of an item's two records. */
struct engine_item {
    uint64_t state;
    uint64_t amounts;
    uint64_t number;
};

/* It is freed once it is both released and off the list. */
struct tare_operator {
    struct engine_item own;
    struct engine_item totals;
    struct tare_engine *hub;
    uint64_t id;
    tare_backend backend;
    /* Under the lock: */
    bool released;
    struct tare_operator *newer;
    char name[];
};

struct tare_engine {
    struct engine_item own;
    char *name;
    /* Under the lock: */
    uint64_t holders; /* each tare_engine_new and each operator that is not released */
    uint64_t next_id;
    uint64_t first_listed; /* the list has each id from this one to next_id - 1 */
    struct tare_operator *oldest;
    struct tare_operator *newest;
    struct name_table totals_names; /* each a backend's mark, then a name */
    VECTOR(struct engine_item) totals;
    struct buffer plan;
};

/* One lock for all hubs, which also brackets the library's own allocations. */
void engines_lock(void);
void engines_unlock(void);
