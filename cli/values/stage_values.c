/* A program's stages as a trial's values and notes. */
#include "values/stage_values.h"

#include <math.h>

#include "base/number.h"
#include "os/machine.h"
#include "probes/stage/stage_section.h"

/* NULL for a figure that a stage has only if the program asks for it. */
static const char *why_absent(const struct stage *stage, enum stage_figure figure)
{
    if (stage->unfinished)
        return "the stage was left unfinished";
    switch (figure) {
    case STAGE_PEAK_RSS:
        return "the RSS high-water mark was not reset, and did not rise in the stage";
    case STAGE_PEAK_HEAP:
    case STAGE_HELD_HEAP:
    case STAGE_ALLOCS:
    case STAGE_ALLOC_BYTES:
        return "it takes --heap, a dynamically linked program, and glibc's allocator";
    case STAGE_FSYNCS:
        return "it takes --heap or a sync timer";
    case STAGE_READ:
    case STAGE_WRITTEN:
        return IO_UNREADABLE;
    case STAGE_ITEM_RATE:
        return "the stage had no items";
    default:
        return NULL;
    }
}

/* What the finished runs of an unfinished stage add up to would pass for an improvement. */
static void add_figure(const struct value_sink *sink, const struct stage *stage,
                       enum stage_figure figure)
{
    const char *name = stage_figure_types[figure].name;
    double value = stage->unfinished ? NAN : stage_figure(stage, figure);
    uint64_t whole;
    if (isnan(value)) {
        if (why_absent(stage, figure))
            sink_mark_absent(sink, name, why_absent(stage, figure));
    } else if (stage_whole_figure(stage, figure, &whole)) {
        sink_add_count(sink, name, whole);
    } else {
        sink_add_real(sink, name, value);
    }
}

static void add_stage(const struct value_sink *outer, const struct stage *stage)
{
    OWNED char *prefix = format_text("%sstage.%s.", outer->prefix, stage->name);
    struct value_sink sink = {outer->record, outer->trial, prefix};
    if (stage->unfinished || amounts_have(&stage->amounts, STAGE_RUNS))
        for (enum stage_figure figure = 0; figure < STAGE_FIGURE_COUNT; figure++)
            add_figure(&sink, stage, figure);
    struct stage_note notes[STAGE_NOTE_COUNT];
    stage_list_notes(stage, notes);
    for (const struct stage_note *note = notes; note < notes + STAGE_NOTE_COUNT; note++) {
        OWNED char *key = format_text("%s%s", prefix, note->name);
        if (note->text)
            text_pairs_set(&sink.trial->notes, key, note->text);
    }
    if (stage->unfinished)
        record_warn(sink.record, "stage %s is unfinished: its process ended inside it",
                    stage->name);
}

void stage_values_add(const struct value_sink *sink, const struct snapshot_process *merged)
{
    const struct stage_section *section = process_section(merged, &stage_probe);
    for (size_t i = 0; section && i < section->count; i++)
        add_stage(sink, &section->stages[i]);
}

static bool find_count(const struct value_sink *sink, const char *name, uint64_t *count)
{
    OWNED char *full = format_text("%s%s", sink->prefix, name);
    double value = trial_get_named(sink->record, sink->trial, full);
    *count = value >= 0 ? (uint64_t)value : 0;
    return value >= 0;
}

void stage_values_restore(const struct value_sink *sink, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->process_count; i++) {
        const struct stage_section *own = process_section(&snapshot->processes[i], &stage_probe);
        uint64_t count;
        if (!own)
            continue;
        if (find_count(sink, "peak_rss_bytes", &count) && stage_section_peak_rss(own) > count)
            sink_add_count(sink, "peak_rss_bytes", stage_section_peak_rss(own));
        if (find_count(sink, "read_bytes", &count))
            sink_add_count(sink, "read_bytes", saturating_subtract(count, own->own_read_bytes));
        if (find_count(sink, "written_bytes", &count))
            sink_add_count(sink, "written_bytes",
                           saturating_subtract(count, own->own_written_bytes));
    }
}

void stage_values_note_unfinished(struct trial *trial, const struct snapshot *snapshot)
{
    const char *innermost = NULL;
    for (size_t i = 0; i < snapshot->process_count; i++) {
        const struct stage_section *section =
            process_section(&snapshot->processes[i], &stage_probe);
        for (size_t j = 0; section && j < section->count; j++) {
            if (!section->stages[j].unfinished)
                continue;
            innermost = section->stages[j].name;
            OWNED char *key = format_text("stage.%s.unfinished", innermost);
            text_pairs_set(&trial->notes, key, "true");
        }
    }
    if (!innermost)
        return;
    char *reason = format_text("stage %s is unfinished: %s", innermost, trial->failure);
    free(trial->failure);
    trial->failure = reason;
}
