/* Captures a query's state into a small cache of checkpoints, and restores it. */
#include <stdlib.h>

#include "pipeline.h"

static void copy_tallies(tare_checkpoint *recorder, struct backend *backend,
                         tare_operation operation, uint32_t *host)
{
    tare_phase_timing submitting =
        tare_checkpoint_begin_phase(recorder, operation, TARE_PHASE_ENCODE_SUBMIT);
    bool submitted = backend->calls->start_copy(backend, operation, host);
    tare_checkpoint_end(&submitting);
    if (submitted)
        tare_checkpoint_record_submitted(recorder, operation, TALLY_BYTES, 1);
    else
        tare_checkpoint_record_indeterminate(recorder, operation, TALLY_BYTES, 1);

    tare_receipt receipt;
    tare_phase_timing waiting =
        tare_checkpoint_begin_phase(recorder, operation, TARE_PHASE_FENCE_RECOVERY);
    bool done = backend->calls->finish_copy(backend, &receipt);
    tare_checkpoint_end(&waiting);
    tare_checkpoint_record_receipt(recorder, operation, receipt);
    if (!done)
        die("copying the tallies", "the device failed");
}

static struct checkpoint **find_entry(struct checkpoint_cache *cache, uint64_t rows_scanned)
{
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        if (cache->entries[i] && cache->entries[i]->state.rows_scanned == rows_scanned)
            return &cache->entries[i];
    return NULL;
}

/* An empty entry, or else the one that saves the least work. */
static struct checkpoint **choose_victim(struct checkpoint_cache *cache)
{
    TARE_CACHE_SCOPE(cache->recorder, TARE_CACHE_MAINTENANCE);
    struct checkpoint **victim = cache->entries;
    for (struct checkpoint **entry = victim; entry < cache->entries + CACHE_ENTRIES; entry++) {
        if (!*entry)
            return entry;
        if ((*entry)->state.rows_scanned < (*victim)->state.rows_scanned)
            victim = entry;
    }
    return victim;
}

static void cache_insert(struct checkpoint_cache *cache, struct checkpoint *checkpoint)
{
    struct checkpoint **same = find_entry(cache, checkpoint->state.rows_scanned);
    struct checkpoint **entry = same ? same : choose_victim(cache);
    if (*entry) {
        TARE_CACHE_SCOPE(cache->recorder,
                         same ? TARE_CACHE_REPLACEMENT_DROP : TARE_CACHE_EVICTION_DROP);
        free(*entry);
    }
    TARE_CACHE_SCOPE(cache->recorder, TARE_CACHE_INDEX_PUBLICATION);
    *entry = checkpoint;
}

const struct checkpoint *capture(struct checkpoint_cache *cache, struct backend *backend,
                                 const struct query_state *state)
{
    struct checkpoint *checkpoint;
    {
        TARE_PHASE_SCOPE(cache->recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PREPARE_CLAIM);
        checkpoint = checked(malloc(sizeof *checkpoint));
        checkpoint->state = *state;
    }
    copy_tallies(cache->recorder, backend, TARE_OPERATION_CAPTURE, checkpoint->tallies);
    TARE_PHASE_SCOPE(cache->recorder, TARE_OPERATION_CAPTURE, TARE_PHASE_PUBLICATION);
    cache_insert(cache, checkpoint);
    return checkpoint;
}

void restore(struct checkpoint_cache *cache, struct backend *backend, uint64_t rows_scanned,
             struct query_state *state)
{
    struct checkpoint **entry;
    {
        TARE_PHASE_SCOPE(cache->recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PREPARE_CLAIM);
        entry = find_entry(cache, rows_scanned);
    }
    if (!entry)
        die("restoring", "the checkpoint is gone");
    copy_tallies(cache->recorder, backend, TARE_OPERATION_RESTORE, (*entry)->tallies);
    TARE_PHASE_SCOPE(cache->recorder, TARE_OPERATION_RESTORE, TARE_PHASE_PUBLICATION);
    *state = (*entry)->state;
}

void cache_close(struct checkpoint_cache *cache)
{
    for (size_t i = 0; i < CACHE_ENTRIES; i++)
        free(cache->entries[i]);
}
