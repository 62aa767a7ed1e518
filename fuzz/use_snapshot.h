/* Does with a snapshot all that the commands do: writes, rereads, merges and subtracts it. */
#pragma once

#include "fuzz.h"
#include "live/snapshot_text.h"
#include "live/source.h"
#include "serve/wire/families.h"

static inline void write_snapshot_every_way(struct snapshot *snapshot)
{
    struct buffer out = {0};
    for (size_t i = 0; i < snapshot->process_count; i++)
        process_sort(&snapshot->processes[i]);
    snapshot_write_text(snapshot, &out);
    require_printable(&out);
    for (int openmetrics = 0; openmetrics < 2; openmetrics++) {
        struct exposition_options options = {.openmetrics = openmetrics,
                                             .native_gauge_histograms = openmetrics,
                                             .program_label = true,
                                             .pid_label = true};
        snapshot_write_prometheus(snapshot, &options, &out);
        families_write(snapshot, &options, &out);
        buffer_free(&out);
    }
}

/* Reading keeps the first of a name's several help texts, so their order would matter. */
static inline void forget_help(struct snapshot_process *process)
{
    for (size_t i = 0; i < process->series_count; i++) {
        struct snapshot_metric metric = *process->series[i].metric;
        metric.help = "";
        process->series[i].metric = must_have(process_copy(process, &metric, sizeof metric));
    }
}

/* Leaves `copy` empty for a damaged segment that has a series twice. The reader lets that pass,
   since looking would slow every reading. */
static inline void require_it_reads_back(struct snapshot *snapshot, struct snapshot *copy)
{
    for (size_t i = 0; i < snapshot->process_count; i++)
        forget_help(&snapshot->processes[i]);
    struct buffer json = {0};
    snapshot_write_json(snapshot, &json);
    struct error error = {""};
    if (snapshot_parse_json(json.data, json.length, "copy", copy, &error)) {
        struct buffer again = {0};
        snapshot_write_json(copy, &again);
        require_same(&json, &again);
    } else {
        REQUIRE(snapshot->processes->read_at_ns && strstr(error.message, "is there twice"),
                error.message);
        snapshot_free(copy);
    }
    require_json(&json);
}

static inline void use_snapshot(struct snapshot *snapshot)
{
    write_snapshot_every_way(snapshot);
    SCOPED(snapshot) copy = {0};
    require_it_reads_back(snapshot, &copy);

    struct snapshot_process sum = {0};
    SCOPED(snapshot) merged = {0};
    REQUIRE(snapshot_merge(snapshot, MERGE_EVERYTHING, &sum, NULL) &&
                snapshot_merge(&copy, MERGE_EVERYTHING, &sum, NULL),
            "out of memory");
    if (copy.process_count > 0) {
        REQUIRE(process_subtract(&sum, &copy.processes[0]) && snapshot_append(&merged, &sum),
                "out of memory");
        write_snapshot_every_way(&merged);
    }
    process_free(&sum);
}
