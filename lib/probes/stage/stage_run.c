/* One run's cost: the differences of the process's totals, and the peaks in between.

   There is one RSS mark and one heap peak for the whole process. So whoever is about to restart
   either first hands its value to every run that is open. */
#include "probes/stage/stage_run.h"

#include <stdlib.h>

#include "segment/segment.h"

static void hand_out_rss(struct stage_run *open, uint64_t mark)
{
    for (struct stage_run *run = open; run; run = run->older)
        if (mark > run->rss_mark && mark > run->peak_rss_bytes)
            run->peak_rss_bytes = mark;
}

static enum heap_source hand_out_heap(struct stage_run *open, struct heap_totals *heap,
                                      struct stage_amounts *totals)
{
    enum heap_source source = read_heap(heap);
    for (struct stage_run *run = open; run; run = run->older) {
        if (run->heap_source != source)
            run->heap_source = HEAP_UNKNOWN;
        else if (heap->peak_bytes > run->peak_heap_bytes)
            run->peak_heap_bytes = heap->peak_bytes;
    }
    if (source == HEAP_EXACT) {
        amounts_set(totals, STAGE_ALLOCS, heap->allocs);
        amounts_set(totals, STAGE_ALLOC_BYTES, heap->alloc_bytes);
    }
    return source;
}

void stage_run_start(struct stage_run *run)
{
    (void)read_syncs(&run->syncs_at_start);
    struct heap_totals heap = {0};
    run->heap_source = hand_out_heap(run->older, &heap, &run->start);
    run->peak_heap_bytes = heap.held_bytes;
    tare_rss rss;
    run->rss_mark = UINT64_MAX;
    if (read_rss(&rss)) {
        hand_out_rss(run->older, rss.peak_bytes);
        run->rss_mark = reset_peak_rss(rss.peak_bytes) ? 0 : rss.peak_bytes;
    }
    read_io(&run->start);
    publish_own_io();
    /* If the first counting stream opens during the run, it starts from nothing. */
    amounts_set(&run->start, STAGE_OUTPUT, 0);
    read_streamed(&run->start);
    read_usage(&run->start);
    amounts_set(&run->start, STAGE_WALL, monotonic_ns());
}

static void finish_memory(struct stage_run *run, const struct heap_totals *heap, struct stage *cost)
{
    struct stage_amounts *amounts = &cost->amounts;
    if (run->heap_source != HEAP_UNKNOWN) {
        amounts_set(amounts, STAGE_PEAK_HEAP, run->peak_heap_bytes);
        amounts_set(amounts, STAGE_HELD_HEAP, heap->held_bytes);
        cost->sampled = run->heap_source == HEAP_SAMPLED;
    }
    tare_rss rss;
    if (!read_rss(&rss))
        return;
    hand_out_rss(run, rss.peak_bytes);
    if (run->peak_rss_bytes)
        amounts_set(amounts, STAGE_PEAK_RSS, run->peak_rss_bytes);
    amounts_set(amounts, STAGE_RSS, rss.total_bytes);
    amounts_set(amounts, STAGE_RSS_ANON, rss.anon_bytes);
    amounts_set(amounts, STAGE_RSS_FILE, rss.file_bytes);
    amounts_set(amounts, STAGE_RSS_SHMEM, rss.shmem_bytes);
}

static void finish_timers(const struct stage_run *run, struct stage *cost)
{
    if (read_syncs(&cost->syncs)) {
        distribution_subtract(&cost->syncs, &run->syncs_at_start);
        amounts_set(&cost->amounts, STAGE_FSYNCS, cost->syncs.count);
    }
    if (read_timer(run->hot_key, &cost->hot, NULL)) {
        distribution_subtract(&cost->hot, &run->hot_at_start);
        amounts_set(&cost->amounts, STAGE_HOT_SAMPLES, cost->hot.count);
    }
}

void stage_run_finish(struct stage_run *run, struct stage_run *open, uint64_t ended_ns,
                      struct stage *cost)
{
    struct stage_amounts end = {0};
    struct heap_totals heap = {0};
    amounts_set(&end, STAGE_WALL, ended_ns);
    read_usage(&end);
    (void)hand_out_heap(open, &heap, &end);
    read_streamed(&end);
    read_io(&end);
    finish_memory(run, &heap, cost);
    finish_timers(run, cost);
    cost->sampled |= run->given_peak_is_sampled;
    publish_own_io();
    amounts_set(&cost->amounts, STAGE_RUNS, 1);
    for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++) {
        if (amounts_have(&run->given, figure))
            amounts_set(&cost->amounts, figure, run->given.values[figure]);
        else if (amounts_have(&run->start, figure) && amounts_have(&end, figure))
            amounts_set(&cost->amounts, figure,
                        saturating_subtract(end.values[figure], run->start.values[figure]));
    }
}

void stage_run_free(struct stage_run *run)
{
    distribution_free(&run->syncs_at_start);
    distribution_free(&run->hot_at_start);
    free(run);
}
