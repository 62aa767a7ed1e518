/* The engine hub: a query engine's operators, memory tiers, spills and plan.

   A hub lasts until it is released, and a name gives the same one each time. Names have
   1 to 255 bytes. Every call takes the NULL of a failed creation, and ignores a tier that
   is none of those below. All totals stop at UINT64_MAX. Batches, transfers, memory, tiers
   and spills take no lock after a thread's first use; the other calls take a mutex. */
#ifndef TARE_ENGINE_H
#define TARE_ENGINE_H

#include <tare/base.h>

TARE_BEGIN_DECLARATIONS_

typedef struct tare_engine tare_engine;
typedef struct tare_operator tare_operator;

typedef enum tare_backend {
    TARE_BACKEND_CPU,
    TARE_BACKEND_CUDA,
    TARE_BACKEND_METAL,
    TARE_BACKEND_OPENCL,
    TARE_BACKEND_CPU_SIMD,     /* since 1.1 */
    TARE_BACKEND_INVALID = 255 /* what a failed tare_backend_new gives; no call takes it */
} tare_backend;

/* A backend of the program's own, such as "rocm": 1 to 31 of a-z, 0-9, _ and -. A name gives the
   same one each time, and a process has at most 239. Since 1.1. */
TARE_API tare_backend tare_backend_new(const char *name);
/* NULL for a value that is no backend. The text lasts as long as the process. Since 1.1. */
TARE_API const char *tare_backend_name(tare_backend backend);

typedef enum tare_tier { TARE_TIER_DEVICE, TARE_TIER_HOST, TARE_TIER_DISK } tare_tier;

TARE_API tare_engine *tare_engine_new(const char *name);

/* Undoes one tare_engine_new. Once all of a name's are undone and its operators are released, the
   hub ends and its series go, so keep a hub that `tare run` should see at exit. Since 1.1. */
TARE_API void tare_engine_release(tare_engine *engine);

/* ---- Operators ---- */

/* Gives the operator the hub's next id, from 0, and lists it. The hub lists the newest
   4,096. Exported totals are kept by name and backend; past 10,000 such pairs, new ones
   share the name "__overflow__". Any number of threads may record to the handle. */
TARE_API tare_operator *tare_operator_register(tare_engine *engine, const char *name,
                                               tare_backend backend);

/* Ends the handle, as free does. The operator stays listed, with its last figures, until
   it is evicted or cleared, but its memory no longer counts in the exported gauge. */
TARE_API void tare_operator_release(tare_operator *op);

/* Empties the list. Handles stay valid, ids go on rising, and so do exported totals. */
TARE_API void tare_engine_clear_operators(tare_engine *engine);

/* A reader sees the three amounts and the count of batches change together. */
TARE_API void tare_operator_record_batch(tare_operator *op, uint64_t rows_in, uint64_t rows_out,
                                         uint64_t elapsed_ns);
TARE_API void tare_operator_record_transfer(tare_operator *op, uint64_t bytes_to_device,
                                            uint64_t bytes_from_device);
TARE_API void tare_operator_set_memory(tare_operator *op, uint64_t bytes);

typedef struct tare_operator_snapshot {
    uint64_t id;
    const char *name;
    tare_backend backend;
    uint64_t rows_in;
    uint64_t rows_out;
    uint64_t batches;
    uint64_t elapsed_ns;
    uint64_t bytes_h2d;
    uint64_t bytes_d2h;
    uint64_t memory_bytes;
    double mean_batch_ms; /* 0 with no batch */
    uint64_t reserved_[2];
} tare_operator_snapshot;

/* Its figures, listed or not; zeroes for NULL. The name lasts until it is released. */
TARE_API tare_operator_snapshot tare_operator_read(const tare_operator *op);

/* ---- Memory tiers and spills ---- */

TARE_API void tare_engine_tier_set(tare_engine *engine, tare_tier tier, uint64_t bytes);
TARE_API void tare_engine_tier_add(tare_engine *engine, tare_tier tier, uint64_t bytes);
/* Stops at zero. */
TARE_API void tare_engine_tier_sub(tare_engine *engine, tare_tier tier, uint64_t bytes);
TARE_API uint64_t tare_engine_tier_get(const tare_engine *engine, tare_tier tier);
/* It is shown, not enforced. 0 stands for none, as at the start. */
TARE_API void tare_engine_tier_set_capacity(tare_engine *engine, tare_tier tier, uint64_t bytes);

/* One move to a slower tier, and one back. They leave the tiers' bytes as they are. */
TARE_API void tare_engine_record_demotion(tare_engine *engine, uint64_t bytes);
TARE_API void tare_engine_record_promotion(tare_engine *engine, uint64_t bytes);

/* ---- The plan ---- */

/* NOLINTNEXTLINE(*.Padding): the members are in the order that a plan is read. */
typedef struct tare_plan_node {
    uint32_t depth; /* 0 for a root; at most 4,095 */
    const char *name;
    tare_backend backend;
    const char *detail;           /* one line, or NULL */
    const tare_operator *runs_as; /* one of this hub's, or NULL */
} tare_plan_node;

/* Replaces the plan with a copy of the nodes, each parent before its children: at most
   4,096 of them, in 4 MiB. On failure the old plan stays. A count of 0 removes it. */
TARE_API bool tare_engine_set_plan(tare_engine *engine, const tare_plan_node *nodes, size_t count);

/* ---- The typed snapshot ---- */

typedef struct tare_plan_node_snapshot {
    uint32_t depth;
    tare_backend backend;
    const char *name;
    const char *detail; /* "" for none */
    bool has_operator;
    uint64_t operator_id; /* the operator may have left the list */
} tare_plan_node_snapshot;

typedef struct tare_tier_snapshot {
    uint64_t bytes;
    uint64_t peak_bytes;
    uint64_t capacity_bytes; /* 0 for none */
} tare_tier_snapshot;

typedef struct tare_spill_snapshot {
    uint64_t demotions;
    uint64_t promotions;
    uint64_t spilled_bytes;
    uint64_t reloaded_bytes;
} tare_spill_snapshot;

typedef struct tare_engine_snapshot {
    const char *name;
    const tare_operator_snapshot *operators; /* in order of id */
    size_t operator_count;
    tare_tier_snapshot tiers[3]; /* by tare_tier */
    tare_spill_snapshot spill;
    const tare_plan_node_snapshot *plan;
    size_t plan_node_count;
} tare_engine_snapshot;

/* A copy that owns all that it points to. NULL on failure. */
TARE_API tare_engine_snapshot *tare_engine_snapshot_take(const tare_engine *engine);
TARE_API void tare_engine_snapshot_free(tare_engine_snapshot *snapshot);

TARE_END_DECLARATIONS_

#endif
