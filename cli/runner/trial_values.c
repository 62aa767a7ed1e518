/* The one place where a finished trial's usage, output and segments become values. */
#include "runner/trial_values.h"

#include <ctype.h>
#include <errno.h>

#include "record/record_json.h"
#include "util/bounds.h"
#include "util/json_reader.h"
#include "values/heap_values.h"
#include "values/parsed_values.h"
#include "values/stage_values.h"

static const char *why_not_counted(int cause)
{
    if (!cause)
        return NULL;
    if (cause == EACCES || cause == EPERM)
        return "hardware counters are denied; see kernel.perf_event_paranoid";
    if (cause == EBUSY)
        return "the hardware counters were in use by something else";
    return "this machine offers no hardware counters";
}

void trial_values_add_process_tree(const struct value_sink *sink, const struct launch_reply *reply)
{
    const struct tree_usage *usage = &reply->usage;
    const char *no_io = usage->read_bytes.error ? IO_UNREADABLE : NULL;
    sink_add_real(sink, "wall_seconds", (double)reply->wall_ns / 1e9);
    sink_add_real(sink, "cpu_seconds", (double)(usage->user_ns + usage->sys_ns) / 1e9);
    sink_add_real(sink, "user_seconds", (double)usage->user_ns / 1e9);
    sink_add_real(sink, "sys_seconds", (double)usage->sys_ns / 1e9);
    sink_add_count(sink, "peak_rss_bytes", usage->peak_rss_bytes);
    sink_add_count(sink, "minor_faults", usage->minor_faults);
    sink_add_count(sink, "major_faults", usage->major_faults);
    sink_add_count_unless(sink, "read_bytes", usage->read_bytes.value, no_io);
    sink_add_count_unless(sink, "written_bytes", usage->written_bytes.value, no_io);
    sink_add_count(sink, "block_in", usage->block_in);
    sink_add_count(sink, "block_out", usage->block_out);
    sink_add_count(sink, "context_switches", usage->context_switches);
    sink_add_count_unless(sink, "instructions", usage->instructions.value,
                          why_not_counted(usage->instructions.error));
    sink_add_count_unless(sink, "cycles", usage->cycles.value,
                          why_not_counted(usage->cycles.error));
}

static void warn_of_orphans(struct record *record, const struct finished_trial *finished)
{
    const struct slot *slot = finished->slot;
    const char *command = contract_command(finished->contract, slot->cell, slot->side);
    record_warn(record,
                "processes outlived the run of \"%s\"%s: their CPU time counts, but wall time "
                "ends with the command; %s",
                command, finished->workload->reply.ended_orphans ? " and were stopped" : "",
                strstr(command, "&>") ? "to /bin/sh, &> can mean &, so write > FILE 2>&1"
                                      : "end it with `wait` to time them too");
}

struct json_object *workload_result(const struct capture *output, struct error *why_not)
{
    why_not->message[0] = '\0';
    const char *text = buffer_text(&output->text);
    size_t end = output->text.length;
    while (end && isspace((unsigned char)text[end - 1]))
        end--;
    const char *line_break = memrchr(text, '\n', end);
    size_t start = line_break ? (size_t)(line_break + 1 - text) : 0;
    start += strspn(text + start, " \t");
    if (start >= end || text[start] != '{' || text[end - 1] != '}' || (!line_break && output->cut))
        return NULL;
    return json_parse(text + start, end - start, "output", why_not);
}

static void add_workload_result(const struct value_sink *sink, const struct capture *output)
{
    struct error why_not;
    struct json_object *result = workload_result(output, &why_not);
    /* The cause is given without its column, which may differ in every trial. */
    const char *cause = strstr(why_not.message, ": ");
    if (!result && cause)
        record_warn(sink->record, "the workload's last line gave no metrics, being broken JSON%s",
                    cause);
    if (!result)
        return;
    json_object_object_foreach (result, key, member) {
        if (!json_is_number(member) || !*key || strlen(key) > MOST_NAME_BYTES)
            continue;
        struct value value;
        uint32_t metric = sink_program_metric(sink, key, SOURCE_WORKLOAD);
        if (value_from_json(member, &value)) {
            value.metric = metric;
            trial_set(sink->trial, value);
        } else {
            record_mark_absent(sink->record, sink->record->metrics.items[metric].name,
                               "the workload printed no finite number for it");
        }
    }
    json_object_put(result);
}

static void mark_kept_failure(const struct value_sink *sink, const struct launch_reply *reply)
{
    struct buffer status = {0};
    launch_describe(reply, &status);
    text_pairs_set(&sink->trial->notes, "exit_status", buffer_text(&status));
    record_warn(sink->record, "runs of \"%s\" that failed were kept: %s",
                sink->record->cells.items[sink->trial->cell].name, buffer_text(&status));
    buffer_free(&status);
}

static void read_segments(struct record *record, const struct finished_trial *finished,
                          struct snapshot *snapshot)
{
    instruments_read(record, finished->segments, snapshot);
    pipeline_nest_stages(finished->pipeline, snapshot);
}

static void add_segments(const struct value_sink *sink, const struct finished_trial *finished)
{
    const struct pipeline *pipeline = finished->pipeline;
    struct snapshot snapshot = {0};
    read_segments(sink->record, finished, &snapshot);
    if (finished->contract->heap)
        heap_values_add(sink, &snapshot, pipeline->count ? pipeline->count : 1);
    pipeline_add_values(sink, pipeline, &snapshot, finished->contract->heap);
    instruments_add(sink, &snapshot);
    snapshot_free(&snapshot);
}

static void note_unfinished(struct record *record, struct trial *trial,
                            const struct finished_trial *finished)
{
    struct snapshot snapshot = {0};
    read_segments(record, finished, &snapshot);
    pipeline_note_unfinished(finished->pipeline, trial);
    stage_values_note_unfinished(trial, &snapshot);
    snapshot_free(&snapshot);
}

static bool add_values(const struct value_sink *sink, const struct finished_trial *finished,
                       struct error *reason)
{
    const struct contract_cell *cell = &finished->contract->cells.items[finished->slot->cell];
    const struct job_run *workload = finished->workload;
    if (workload->reply.outlived)
        warn_of_orphans(sink->record, finished);
    if (!launch_succeeded(&workload->reply))
        mark_kept_failure(sink, &workload->reply);
    if (cell->parse && cell->listed_name) {
        /* A framework repeats a benchmark as often as it likes, so totals mean nothing. */
        sink_add_count(sink, "peak_rss_bytes", workload->reply.usage.peak_rss_bytes);
    } else {
        trial_values_add_process_tree(sink, &workload->reply);
        add_segments(sink, finished);
    }
    if (!cell->parse)
        add_workload_result(sink, &workload->output);
    return services_add_values(finished->services, sink->record, sink->trial, reason) &&
           (!cell->parse || parsed_values_add(sink->record, cell, &workload->output, reason));
}

bool trial_values_record(struct record *record, const struct finished_trial *finished)
{
    const struct slot *slot = finished->slot;
    uint32_t cell = record_cell(record, finished->contract->cells.items[slot->cell].id);
    size_t index = record->trials.count;
    struct value_sink sink = {
        .record = record,
        .trial = record_add_trial(record, cell, slot->round, slot->side, slot->order),
        .prefix = "",
    };
    struct error reason;
    const char *failure = finished->failure;
    if (!failure && finished->workload && !add_values(&sink, finished, &reason))
        failure = reason.message;
    /* The trials of parsed benchmarks may have moved this one. */
    struct trial *trial = &record->trials.items[index];
    if (failure) {
        vector_free(&trial->values);
        replace_text(&trial->failure, failure);
    }
    /* The segments of a workload that never started are an earlier trial's. */
    if (finished->failure && finished->workload && finished->workload->reply.wall_ns)
        note_unfinished(record, trial, finished);
    return !trial->failure;
}
