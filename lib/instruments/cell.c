/* Cells that belong to a caller rather than to a thread. */
#include <math.h>
#include <tare/cell.h>

#include "instruments/histogram_writer.h"
#include "instruments/labels.h"
#include "instruments/library.h"

const uintptr_t *const *tare_cell_table(void)
{
    return &tare_thread_table_;
}

/* `held_` is a histogram's writer or a gauge's shared stripe. */
static tare_cell make_cell(const struct entry *entry)
{
    enum series_kind kind = key_kind(entry->key);
    if (kind_is_counter(kind))
        return (tare_cell){(uint64_t *)stripe_add(&registry.lanes, entry, entry->key), NULL};
    if (kind_is_histogram(kind)) {
        struct histogram_writer *writer = writer_new(entry, &registry.values);
        return (tare_cell){writer ? &writer->key : NULL, writer};
    }
    struct stripe *stripe = kind == KIND_GAUGE ? lane_add(entry) : entry->shared->stripe;
    entry->shared->references += stripe != NULL;
    return (tare_cell){(uint64_t *)stripe, entry->shared};
}

tare_cell tare_cell_take(uint64_t id)
{
    tare_cell cell = {0};
    enum series_kind kind = key_kind(id);
    if (!kind_is_counter(kind) && !kind_is_gauge(kind) && !kind_is_histogram(kind)) {
        library_fail("only a counter, gauge, histogram or timer has cells");
    } else if (!library_lock()) {
        library_fail(INTERRUPTED_LIBRARY);
    } else {
        const struct entry *entry = open_entry(id);
        cell = entry ? make_cell(entry) : cell;
        library_unlock();
        if (!entry)
            library_fail_as(TARE_ERROR_NOT_FOUND, "the series has been removed");
        else if (!cell.words)
            library_fail_as(TARE_ERROR_SEGMENT, "the segment has no room for another cell");
    }
    return cell;
}

void tare_cell_record(tare_cell cell, uint64_t value)
{
    uint64_t key = cell.words ? cell.words[TARE_CELL_ID_] : 0;
    if (key_kind(key) == KIND_HISTOGRAM || key_kind(key) == KIND_TIMER)
        writer_record(cell.held_, value, 1);
    else if (key_kind(key) == KIND_DOUBLE_HISTOGRAM && isfinite(double_from_word(value)))
        writer_record(cell.held_, ordered_from_double(double_from_word(value)), 1);
    else if (key_kind(key) == KIND_DOUBLE_HISTOGRAM)
        count_rejection(key);
}

bool tare_cell_free(tare_cell cell)
{
    if (!cell.words)
        return true;
    uint64_t key = cell.words[TARE_CELL_ID_];
    if (entry_of(key))
        return library_fail("a cell can't be freed before its series is removed");
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    if (kind_is_counter(key_kind(key)))
        stripe_free(&registry.lanes, (struct stripe *)cell.words);
    else if (kind_is_histogram(key_kind(key)))
        writer_free(cell.held_);
    else
        shared_stripe_release(cell.held_);
    library_unlock();
    return true;
}
