/* How engine hubs lie in a segment, which their writer and their decoder share.

   A hub, an operator, and the totals of one name and backend are each an item of two
   records, made one after the other. The first has the item's name and its state, in shared
   words. The second has its amounts, striped, and is named by the item's number in decimal.
   Numbers rise from 1. The state's number is stored last, and is 0 until the item is whole.

   A batch goes both to its operator and to that operator's totals. So nothing is folded when
   an operator goes, and no reader can catch a total falling or counting a batch twice. */
#pragma once

#include "probes/engine/engine_section.h"

/* The states. A hub's published value is its plan. */
enum { ITEM_NUMBER };
enum {
    HUB_FIRST_LISTED = 1, /* operators of a lower id have left the list */
    HUB_TIER_BYTES,
    HUB_TIER_PEAKS = HUB_TIER_BYTES + TIER_COUNT,
    HUB_TIER_CAPACITIES = HUB_TIER_PEAKS + TIER_COUNT,
    HUB_WORDS = HUB_TIER_CAPACITIES + TIER_COUNT,
};
enum { TOTALS_HUB = 1, TOTALS_BACKEND, TOTALS_PEAK_MEMORY, TOTALS_WORDS };
enum { OPERATOR_TOTALS = 1, OPERATOR_ID, OPERATOR_MEMORY, OPERATOR_RELEASED, OPERATOR_WORDS };

/* The amounts: a hub's spill, and the work of an operator or of totals. */
enum { SPILL_DEMOTIONS, SPILL_PROMOTIONS, SPILL_BYTES_OUT, SPILL_BYTES_BACK, SPILL_WORDS };
enum { WORK_ROWS_IN, WORK_ROWS_OUT, WORK_BATCHES, WORK_ELAPSED, WORK_H2D, WORK_D2H, WORK_WORDS };

/* A plan is its nodes back to back: each is this, unaligned, then its name and its detail,
   both NUL-terminated and valid UTF-8. */
struct packed_node {
    uint16_t depth;
    uint16_t backend;
    uint32_t has_operator;
    uint64_t operator_id;
};

/* These fill a snapshot from the words above. The first two leave names and lists alone. */
void engine_set_figures(tare_engine_snapshot *engine, const uint64_t *state, const uint64_t *spill);
void operator_set_figures(tare_operator_snapshot *op, const uint64_t *state, const uint64_t *work);
/* The nodes point into `packed`. `backends` gives this process's number for each of the writer's,
   or is NULL for its own. A malformed plan is left out, and `process` is marked incomplete.
   False without memory. */
bool engine_set_plan(struct snapshot_process *process, tare_engine_snapshot *engine,
                     const char *packed, size_t size, const uint8_t *backends);

extern const struct member engines_shape;
