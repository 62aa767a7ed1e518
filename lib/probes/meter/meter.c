/* Finds meters by name, adds samples to their figures, and publishes those. */
#include "probes/meter/meter.h"

#include <stdlib.h>

#include "probes/common/given_name.h"
#include "probes/common/held_lock.h"
#include "segment/segment.h"

struct meter {
    const struct meter_kind *kind;
    struct meter *older;
    uint64_t key;
    char *name;
    uint64_t holders;
    struct published_changes changes;
    uint64_t figures[]; /* twice the kind's size */
};

static_assert(2 * sizeof(union meter_figures) <= PATCHED_SIZE_LIMIT, "a change must have a bit");

/* Over the list of meters and their holders. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct meter *newest;

static void meters_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void meters_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void restart_in_child(void)
{
    for (struct meter *meter = newest; meter; meter = meter->older) {
        memset(meter->figures, 0, 2 * meter->kind->size);
        published_mark(&meter->changes, 0, 2 * meter->kind->size);
    }
    meters_unlock();
}

/* Early, so that the host's own fork handlers run outside these and may record. */
__attribute__((constructor(102))) static void hold_meters_across_fork(void)
{
    library_on_fork(meters_lock, meters_unlock, restart_in_child);
}

static struct meter *find_or_make(struct meter_kind *kind, struct buffer *name)
{
    for (struct meter *meter = newest; meter; meter = meter->older)
        if (meter->kind == kind && strcmp(meter->name, buffer_text(name)) == 0)
            return meter;
    struct meter *meter = calloc(1, sizeof *meter + 2 * kind->size);
    if (!meter || !(meter->key = probe_record_new(&kind->record_type, name->data))) {
        free(meter);
        library_fail(OUT_OF_MEMORY);
        return NULL;
    }
    meter->kind = kind;
    meter->name = buffer_release(name);
    meter->older = newest;
    return newest = meter;
}

struct meter *meter_find_or_make(struct meter_kind *kind, const char *name)
{
    struct buffer valid = {0};
    own_allocations_begin();
    meters_lock();
    struct meter *meter =
        given_name_append(&valid, name, kind->noun) ? find_or_make(kind, &valid) : NULL;
    if (meter)
        meter->holders++;
    meters_unlock();
    buffer_free(&valid);
    own_allocations_end();
    return meter;
}

void meter_release(struct meter *meter)
{
    HOLD_LOCK(meters);
    if (!meter || --meter->holders > 0)
        return;
    struct meter **place = &newest;
    while (*place != meter)
        place = &(*place)->older;
    *place = meter->older;
    probe_record_remove(meter->key);
    own_allocations_begin();
    free(meter->name);
    free(meter);
    own_allocations_end();
}

static bool lock_for_change(const struct meter *meter)
{
    bool locked = meter && library_lock();
    if (meter && !locked)
        segment_flag(SEGMENT_LOST_DATA);
    return locked;
}

static void publish_and_unlock(struct meter *meter)
{
    probe_record_patch(meter->key, meter->figures, 2 * meter->kind->size, &meter->changes);
    library_unlock();
}

static inline void add_sample(struct meter *meter, size_t offset, size_t size,
                              void (*add)(void *, const void *), const void *sample)
{
    if (!lock_for_change(meter))
        return;
    for (int copy = 0; copy < 2; copy++, offset += meter->kind->size) {
        add((char *)meter->figures + offset, sample);
        published_mark(&meter->changes, offset, size);
    }
    publish_and_unlock(meter);
}

static void count_one(uint64_t *count)
{
    *count = saturating_add(*count, 1);
}

static void add_amount(uint64_t *total, uint64_t *max, uint64_t amount)
{
    *total = saturating_add(*total, amount);
    if (amount > *max)
        *max = amount;
}

static void add_duration(void *part, const void *elapsed_ns)
{
    tare_durations *durations = part;
    count_one(&durations->samples);
    add_amount(&durations->total_ns, &durations->max_ns, *(const uint64_t *)elapsed_ns);
}

static void add_copy(void *part, const void *sample)
{
    tare_copies *copies = part;
    const uint64_t *bytes_and_commands = sample;
    count_one(&copies->samples);
    add_amount(&copies->total_bytes, &copies->max_bytes, bytes_and_commands[0]);
    add_amount(&copies->total_commands, &copies->max_commands, bytes_and_commands[1]);
}

static void add_receipt(void *part, const void *sample)
{
    tare_device_execution *device = part;
    const tare_receipt *receipt = sample;
    if (!receipt->timing) {
        count_one(&device->not_requested);
    } else if (!receipt->succeeded) {
        count_one(&device->failed_or_unproven);
    } else if (receipt->answer == TARE_ANSWER_MEASURED) {
        add_duration(&device->measured, &receipt->elapsed_ns);
    } else if (receipt->answer == TARE_ANSWER_NOT_REQUESTED) {
        count_one(&device->not_reported);
    } else {
        count_one(&device->unavailable);
        device->last_unavailable_reason = unavailable_reason_name(receipt->answer)
                                              ? receipt->answer
                                              : TARE_ANSWER_BACKEND_MEASUREMENT_FAILED;
    }
}

void meter_add_duration(struct meter *meter, size_t offset, uint64_t elapsed_ns)
{
    add_sample(meter, offset, sizeof(tare_durations), add_duration, &elapsed_ns);
}

void meter_add_copy(struct meter *meter, size_t offset, uint64_t bytes, uint64_t commands)
{
    add_sample(meter, offset, sizeof(tare_copies), add_copy, (const uint64_t[]){bytes, commands});
}

void meter_add_receipt(struct meter *meter, size_t offset, tare_receipt receipt)
{
    add_sample(meter, offset, sizeof(tare_device_execution), add_receipt, &receipt);
}

union meter_figures meter_read(const struct meter *meter)
{
    union meter_figures figures = {0};
    if (meter && library_lock()) {
        memcpy(&figures, meter->figures, meter->kind->size);
        library_unlock();
    }
    return figures;
}

void meter_reset(struct meter *meter)
{
    if (!lock_for_change(meter))
        return;
    memset(meter->figures, 0, meter->kind->size);
    published_mark(&meter->changes, 0, meter->kind->size);
    publish_and_unlock(meter);
}
