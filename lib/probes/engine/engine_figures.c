/* Records to operators and hubs, with no lock, and reads them back within the process. */
#include "instruments/library.h"
#include "instruments/probe_record.h"
#include "probes/engine/engine_hub.h"

static void raise_peak(uint64_t *peak, uint64_t value)
{
    uint64_t seen = LOAD_RELAXED(peak);
    while (seen < value && !SWAP_IF_EQUAL(peak, &seen, value))
        ;
}

static inline void add_batch(struct stripe *stripe, uint64_t rows_in, uint64_t rows_out,
                             uint64_t elapsed_ns)
{
    const uint64_t batch[] = {[WORK_ROWS_IN] = rows_in,
                              [WORK_ROWS_OUT] = rows_out,
                              [WORK_BATCHES] = 1,
                              [WORK_ELAPSED] = elapsed_ns};
    if (stripe)
        ring_add(stripe->words, batch, sizeof batch / sizeof *batch, WORK_WORDS);
}

/* A thread's first touch. Apart, so that the usual case calls nothing and saves no register. */
__attribute__((noinline, cold)) static void record_first_batch(const tare_operator *op,
                                                               uint64_t rows_in, uint64_t rows_out,
                                                               uint64_t elapsed_ns)
{
    add_batch(shelf_stripe(op->own.amounts, KIND_PROBE_STRIPED), rows_in, rows_out, elapsed_ns);
    add_batch(shelf_stripe(op->totals.amounts, KIND_PROBE_STRIPED), rows_in, rows_out, elapsed_ns);
}

void tare_operator_record_batch(tare_operator *op, uint64_t rows_in, uint64_t rows_out,
                                uint64_t elapsed_ns)
{
    if (!op)
        return;
    struct stripe *own = shelf_find(op->own.amounts);
    struct stripe *totals = own ? shelf_find(op->totals.amounts) : NULL;
    if (!totals) {
        record_first_batch(op, rows_in, rows_out, elapsed_ns);
        return;
    }
    add_batch(own, rows_in, rows_out, elapsed_ns);
    add_batch(totals, rows_in, rows_out, elapsed_ns);
}

static void add_transfer(uint64_t key, uint64_t bytes_to_device, uint64_t bytes_from_device)
{
    struct stripe *stripe = shelf_stripe(key, KIND_PROBE_STRIPED);
    if (!stripe)
        return;
    ring_add_to_all(stripe->words, WORK_H2D, bytes_to_device, WORK_WORDS);
    ring_add_to_all(stripe->words, WORK_D2H, bytes_from_device, WORK_WORDS);
}

void tare_operator_record_transfer(tare_operator *op, uint64_t bytes_to_device,
                                   uint64_t bytes_from_device)
{
    if (!op)
        return;
    add_transfer(op->own.amounts, bytes_to_device, bytes_from_device);
    add_transfer(op->totals.amounts, bytes_to_device, bytes_from_device);
}

void tare_operator_set_memory(tare_operator *op, uint64_t bytes)
{
    uint64_t *own = op ? probe_record_shared_words(op->own.state) : NULL;
    uint64_t *totals = own ? probe_record_shared_words(op->totals.state) : NULL;
    if (!totals)
        return;
    raise_peak(&totals[TOTALS_PEAK_MEMORY], bytes);
    STORE_RELEASE(&own[OPERATOR_MEMORY], bytes);
}

/* The hub's state, shifted so that HUB_TIER_BYTES and the like index this tier's words. */
static uint64_t *tier_words(const tare_engine *engine, tare_tier tier)
{
    uint64_t *words =
        engine && (unsigned)tier < TIER_COUNT ? probe_record_shared_words(engine->own.state) : NULL;
    return words ? words + tier : NULL;
}

static uint64_t replaced_by(uint64_t present, uint64_t bytes)
{
    (void)present;
    return bytes;
}

static inline void change_tier(tare_engine *engine, tare_tier tier,
                               uint64_t (*combine)(uint64_t, uint64_t), uint64_t bytes)
{
    uint64_t *words = tier_words(engine, tier);
    if (!words)
        return;
    uint64_t before = LOAD_RELAXED(&words[HUB_TIER_BYTES]);
    while (!SWAP_IF_EQUAL(&words[HUB_TIER_BYTES], &before, combine(before, bytes)))
        ;
    raise_peak(&words[HUB_TIER_PEAKS], combine(before, bytes));
}

void tare_engine_tier_set(tare_engine *engine, tare_tier tier, uint64_t bytes)
{
    change_tier(engine, tier, replaced_by, bytes);
}

void tare_engine_tier_add(tare_engine *engine, tare_tier tier, uint64_t bytes)
{
    change_tier(engine, tier, saturating_add, bytes);
}

void tare_engine_tier_sub(tare_engine *engine, tare_tier tier, uint64_t bytes)
{
    change_tier(engine, tier, saturating_subtract, bytes);
}

uint64_t tare_engine_tier_get(const tare_engine *engine, tare_tier tier)
{
    const uint64_t *words = tier_words(engine, tier);
    return words ? LOAD_ACQUIRE(&words[HUB_TIER_BYTES]) : 0;
}

void tare_engine_tier_set_capacity(tare_engine *engine, tare_tier tier, uint64_t bytes)
{
    uint64_t *words = tier_words(engine, tier);
    if (words)
        STORE_RELEASE(&words[HUB_TIER_CAPACITIES], bytes);
}

void tare_engine_record_demotion(tare_engine *engine, uint64_t bytes)
{
    const uint64_t spill[SPILL_WORDS] = {[SPILL_DEMOTIONS] = 1, [SPILL_BYTES_OUT] = bytes};
    if (engine)
        probe_record_add(engine->own.amounts, spill, SPILL_WORDS);
}

void tare_engine_record_promotion(tare_engine *engine, uint64_t bytes)
{
    const uint64_t spill[SPILL_WORDS] = {[SPILL_PROMOTIONS] = 1, [SPILL_BYTES_BACK] = bytes};
    if (engine)
        probe_record_add(engine->own.amounts, spill, SPILL_WORDS);
}

static bool item_read(const struct engine_item *item, uint64_t *state, uint64_t *amounts)
{
    return probe_record_read(item->state, state) && probe_record_read(item->amounts, amounts);
}

tare_operator_snapshot tare_operator_read(const tare_operator *op)
{
    tare_operator_snapshot read = {0};
    uint64_t state[OPERATOR_WORDS];
    uint64_t work[WORK_WORDS];
    if (op && item_read(&op->own, state, work)) {
        read.name = op->name;
        read.backend = op->backend;
        operator_set_figures(&read, state, work);
    }
    return read;
}

struct owned_snapshot {
    tare_engine_snapshot engine; /* first, so that its address is the allocation's */
    struct snapshot_process pool;
};

static bool copy_operators(const tare_engine *hub, struct owned_snapshot *copy)
{
    size_t count = hub->next_id - hub->first_listed;
    tare_operator_snapshot *next = process_allocate(&copy->pool, count * sizeof *next);
    if (!next)
        return false;
    copy->engine.operators = next;
    copy->engine.operator_count = count;
    for (const tare_operator *op = hub->oldest; op; op = op->newer, next++) {
        *next = tare_operator_read(op);
        if (!next->name || !(next->name = process_copy_text(&copy->pool, op->name)))
            return false;
    }
    return true;
}

static bool copy_hub(const tare_engine *hub, struct owned_snapshot *copy)
{
    uint64_t state[HUB_WORDS];
    uint64_t spill[SPILL_WORDS];
    const char *plan = process_copy(&copy->pool, hub->plan.data, hub->plan.length);
    if (!plan || !item_read(&hub->own, state, spill))
        return false;
    copy->engine.name = process_copy_text(&copy->pool, hub->name);
    engine_set_figures(&copy->engine, state, spill);
    return copy->engine.name &&
           engine_set_plan(&copy->pool, &copy->engine, plan, hub->plan.length, NULL) &&
           copy_operators(hub, copy);
}

tare_engine_snapshot *tare_engine_snapshot_take(const tare_engine *engine)
{
    if (!engine)
        return NULL;
    HOLD_LOCK(engines);
    struct owned_snapshot *copy = calloc(1, sizeof *copy);
    if (copy && copy_hub(engine, copy))
        return &copy->engine;
    tare_engine_snapshot_free((tare_engine_snapshot *)copy);
    library_fail(OUT_OF_MEMORY);
    return NULL;
}

void tare_engine_snapshot_free(tare_engine_snapshot *snapshot)
{
    if (!snapshot)
        return;
    own_allocations_begin();
    process_free(&((struct owned_snapshot *)snapshot)->pool);
    free(snapshot);
    own_allocations_end();
}
