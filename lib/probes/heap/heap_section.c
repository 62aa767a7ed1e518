/* Decodes libtare-heap's records. The section has no text or JSON of its own, so its series are
   not marked as derived, which would hide them. */
#include "probes/heap/heap_section.h"

#include "base/number.h"
#include "probes/common/derived_series.h"

static bool add_series(struct snapshot_process *process, const struct heap_section *heap)
{
    static const struct snapshot_metric allocs = {.name = "tare_heap_allocs_total",
                                                  .help = "Calls of malloc and its kin"};
    static const struct snapshot_metric bytes = {.name = "tare_heap_alloc_bytes_total",
                                                 .help = "Bytes that they asked for"};
    static const struct snapshot_metric peak = {.name = "tare_heap_peak_bytes",
                                                .help = "The most heap that was in use at once",
                                                .type = SERIES_GAUGE,
                                                .merge = MERGE_MAX};
    return derive_series(process, &allocs, NULL, heap->allocs) &&
           derive_series(process, &bytes, NULL, heap->alloc_bytes) &&
           derive_series(process, &peak, NULL, heap->peak_bytes);
}

static bool decode(struct snapshot_process *process, const struct probe_reading *readings,
                   size_t count, void **section)
{
    struct heap_section *heap = *section = process_allocate(process, sizeof *heap);
    if (!heap)
        return false;
    for (const struct probe_reading *reading = readings; reading < readings + count; reading++) {
        bool is_shared = reading->part == HEAP_PART_PROCESS;
        const uint64_t *words = reading->words;
        if (reading->word_count < (is_shared ? (size_t)HEAP_PROCESS_WORDS : HEAP_THREAD_WORDS)) {
            process->incomplete = "the heap's record is malformed";
            continue;
        }
        heap->allocs = saturating_add(heap->allocs, words[HEAP_ALLOCS]);
        heap->alloc_bytes = saturating_add(heap->alloc_bytes, words[HEAP_BYTES]);
        if (is_shared && words[HEAP_COVERAGE] <= HEAP_OWN_RUNTIME) {
            heap->peak_bytes = words[HEAP_PEAK];
            heap->coverage = (enum heap_coverage)words[HEAP_COVERAGE];
            heap->loaded = words[HEAP_LOADED];
            heap->started = words[HEAP_STARTED];
        }
    }
    return heap->coverage != HEAP_COUNTED || add_series(process, heap);
}

static void subtract(void *later_section, const void *earlier_section)
{
    struct heap_section *later = later_section;
    const struct heap_section *earlier = earlier_section;
    later->allocs = saturating_subtract(later->allocs, earlier->allocs);
    later->alloc_bytes = saturating_subtract(later->alloc_bytes, earlier->alloc_bytes);
}

const struct probe_type heap_probe = {
    .name = HEAP_PROBE_NAME,
    .decode = decode,
    .subtract = subtract,
};
