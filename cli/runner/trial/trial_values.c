/* The one place where a finished trial's usage, output and segments become values. */
#include "runner/trial/trial_values.h"

#include "rundir/journal.h"
#include "runner/trial/framework_times.h"
#include "runner/trial/lockstep_values.h"
#include "util/json_reader.h"
#include "values/command_values.h"
#include "values/heap_values.h"
#include "values/own_metrics.h"
#include "values/parsed_values.h"
#include "values/stage_values.h"

static void warn_of_orphans(struct record *record, const char *command,
                            const struct launch_reply *reply)
{
    record_warn(record,
                "processes outlived the run of \"%s\"%s: their CPU time counts, but wall time "
                "ends with the command; %s",
                command, reply->ended_orphans ? " and were stopped" : "",
                strstr(command, "&>") ? "to /bin/sh, &> can mean &, so write > FILE 2>&1"
                                      : "end it with `wait` to time them too");
}

static void mark_kept_failure(const struct value_sink *sink, const struct launch_reply *reply)
{
    SCOPED(buffer) status = {0};
    launch_describe(reply, &status);
    text_pairs_set(&sink->trial->notes, "exit_status", buffer_text(&status));
    record_warn(sink->record, "runs of \"%s\" that failed were kept: %s",
                sink->record->cells.items[sink->trial->cell].name, buffer_text(&status));
}

static bool add_parsed(struct record *record, const struct contract_cell *cell,
                       const struct job_run *workload, struct error *reason)
{
    SCOPED(record) parsed = {0};
    if (!parsed_values_read(cell, &workload->output, &parsed, reason))
        return false;
    if (workload->reply.own_ns)
        framework_times_correct(&parsed, framework_find(cell->suite, reason), workload);
    return parsed_values_add(record, cell, &parsed, reason);
}

static bool add_values(const struct value_sink *sink, const struct contract *contract,
                       struct trial_outcome *outcome, struct error *reason)
{
    const struct contract_cell *cell = &contract->cells.items[outcome->slot.cell];
    const struct job_run *workload = &outcome->workload;
    const struct pipeline *pipeline = &outcome->pipeline;
    if (workload->reply.outlived)
        warn_of_orphans(sink->record,
                        contract_command(contract, outcome->slot.cell, outcome->slot.side),
                        &workload->reply);
    if (!launch_succeeded(&workload->reply))
        mark_kept_failure(sink, &workload->reply);
    if (outcome->counted_by)
        text_pairs_set(&sink->trial->notes, COUNTED_BY, outcome->counted_by);
    if (cell->parse && cell->listed_name) {
        /* A framework repeats a benchmark as often as it likes, so totals mean nothing. */
        sink_add_count(sink, "peak_rss_bytes", workload->reply.usage.peak_rss_bytes);
    } else {
        command_values_add_usage(sink, &workload->reply);
        if (contract->heap)
            heap_values_add(sink, &outcome->instruments, pipeline->count ? pipeline->count : 1);
        else
            heap_mark_sockets_absent(sink,
                                     contract_find_budget(contract, cell, "read_bytes") ||
                                         contract_find_budget(contract, cell, "written_bytes"));
        static const char *const counts[][2] = {{"read_bytes", "socket_recv_bytes"},
                                                {"written_bytes", "socket_send_bytes"}};
        for (size_t i = 0; contract->heap && i < COUNT_OF(counts); i++)
            if (contract_find_budget(contract, cell, counts[i][0]) &&
                !contract_find_budget(contract, cell, counts[i][1]))
                heap_warn_of_sockets(sink, counts[i][0], counts[i][1]);
        pipeline_add_values(sink, pipeline, &outcome->instruments, contract->heap);
        instruments_add(sink, &outcome->instruments, outcome->unread != NULL);
    }
    command_values_note_errors(sink, &workload->errors);
    if (!cell->parse && !cell->metrics.count)
        command_values_add_result(sink, &workload->output);
    return services_add_values(&outcome->services, sink->record, sink->trial, reason) &&
           own_metrics_add(sink->record, sink->trial, cell, &workload->output, reason) &&
           (!cell->parse || add_parsed(sink->record, cell, workload, reason));
}

bool trial_values_record(struct record *record, const struct contract *contract,
                         struct trial_outcome *outcome)
{
    const struct slot *slot = &outcome->slot;
    uint32_t cell = record_cell(record, contract->cells.items[slot->cell].id);
    size_t index = record->trials.count;
    struct value_sink sink = {
        .record = record,
        .trial = record_add_trial(record, cell, slot->round, slot->side, slot->order),
        .prefix = "",
    };
    struct error reason;
    const char *failure = outcome->failure;
    if (!failure && !outcome->is_lacking && !add_values(&sink, contract, outcome, &reason))
        failure = reason.message;
    /* The trials of parsed benchmarks may have moved this one. */
    struct trial *trial = &record->trials.items[index];
    if (failure) {
        vector_free(&trial->values);
        replace_text(&trial->failure, failure);
    }
    if (trial->failure && slot->side == SIDE_REFERENCE &&
        contract->cells.items[slot->cell].is_new) {
        text_pairs_set(&trial->notes, "lacking", trial->failure);
        replace_text(&trial->failure, NULL);
    }
    if (outcome->failure && outcome->workload.reply.wall_ns) {
        pipeline_note_unfinished(&outcome->pipeline, trial);
        stage_values_note_unfinished(trial, &outcome->instruments);
    }
    if (outcome->workload.reply.own_ns)
        lockstep_values_correct(record, index, &contract->cells.items[slot->cell],
                                &outcome->workload.reply);
    if (outcome->control) {
        SCOPED(record) control = {0};
        (void)trial_values_record(&control, contract, outcome->control);
        lockstep_values_add_control(record, index, &control);
    }
    return !trial->failure;
}

bool trial_keep_evidence(const char *folder, const struct trial_outcome *outcome,
                         struct error *error)
{
    static const char *const names[MOMENT_COUNT] = {"resources-before.txt", "resources-after.txt"};
    bool ok = true;
    for (enum moment moment = 0; ok && moment < MOMENT_COUNT; moment++) {
        SCOPED(buffer) text = {0};
        services_write_resources(&outcome->services, moment, &text);
        ok = !text.length || journal_keep(folder, names[moment], text.data, error);
    }
    bool finished = launch_succeeded(&outcome->workload.reply);
    OWNED_JSON struct json_object *result =
        finished ? workload_result(&outcome->workload.output) : NULL;
    if (ok && result) {
        OWNED char *text = json_to_text(result);
        ok = journal_keep(folder, "workload.json", text, error);
    }
    return ok;
}
