/* A workload of several commands, each a stage. */
#include "runner/trial/pipeline.h"

#include <math.h>

#include "os/clocks.h"
#include "probes/stage/stage_section.h"
#include "process/command_line.h"
#include "util/json_reader.h"
#include "values/command_values.h"
#include "values/heap_values.h"
#include "values/stage_values.h"

static bool add_stage(struct text_pairs *stages, const char *name, const char *command,
                      struct error *error)
{
    const char *fault = stage_name_fault(name);
    if (fault || strchr(name, '/'))
        return fail(error, "--stage \"%s\": the name %s", name,
                    fault ? fault : "can't have a slash, which marks a nested stage");
    if (text_pairs_get(stages, name))
        return fail(error, "--stage \"%s\" is given twice; each needs a name of its own", name);
    if (!command[strspn(command, " \t\n")])
        return fail(error, "--stage \"%s\" has no command", name);
    text_pairs_set(stages, name, command);
    return true;
}

char *pipeline_parse(const struct text_list *given, struct text_pairs *stages, struct error *error)
{
    struct buffer whole = {0};
    VECTOR_EACH (text, given) {
        const char *sign = strchr(*text, '=');
        OWNED char *name = sign ? copy_bytes(*text, (size_t)(sign - *text)) : NULL;
        bool ok = sign ? add_stage(stages, name, sign + 1, error)
                       : fail(error, "--stage \"%s\" has no name; write NAME='CMD'", *text);
        if (!ok) {
            buffer_free(&whole);
            return NULL;
        }
        buffer_printf(&whole, command_needs_shell(sign + 1) ? "%s(%s)" : "%s%s",
                      whole.length ? " && " : "", sign + 1);
    }
    return buffer_take(&whole);
}

static void add_count(struct optional_count *sum, struct optional_count added)
{
    sum->value += added.value;
    if (added.error)
        sum->error = added.error;
}

static void add_earlier(struct launch_reply *sum, const struct launch_reply *earlier)
{
    struct tree_usage *usage = &sum->usage;
    const struct tree_usage *added = &earlier->usage;
    sum->outlived |= earlier->outlived;
    sum->ended_orphans |= earlier->ended_orphans;
    sum->wall_ns += earlier->wall_ns;
    usage->user_ns += added->user_ns;
    usage->sys_ns += added->sys_ns;
    if (added->peak_rss_bytes > usage->peak_rss_bytes)
        usage->peak_rss_bytes = added->peak_rss_bytes;
    if (added->tree_peak_rss_bytes > usage->tree_peak_rss_bytes)
        usage->tree_peak_rss_bytes = added->tree_peak_rss_bytes;
    usage->has_several |= added->has_several;
    usage->lost_processes |= added->lost_processes;
    add_count(&usage->whole_cpu_ns, added->whole_cpu_ns);
    usage->minor_faults += added->minor_faults;
    usage->major_faults += added->major_faults;
    usage->block_in += added->block_in;
    usage->block_out += added->block_out;
    usage->context_switches += added->context_switches;
    add_count(&usage->read_bytes, added->read_bytes);
    add_count(&usage->written_bytes, added->written_bytes);
    add_count(&usage->instructions, added->instructions);
    add_count(&usage->cycles, added->cycles);
}

static void note_end(struct pipeline_step *step, const struct job_run *run)
{
    step->ended_unix_ns = unix_ns();
    step->reply = run->reply;
    struct error ignored;
    OWNED_JSON struct json_object *result = workload_result(&run->output);
    step->has_items = result && json_get_u64(result, "items", REQUIRED, &step->items, &ignored);
}

enum step pipeline_run(const struct text_pairs *stages, struct lane *lane,
                       const struct wrapper *wrapper, struct job job, struct job_run *run,
                       struct pipeline *pipeline, struct error *error)
{
    const double limit = run->timeout_seconds;
    enum step step = STEP_DONE;
    VECTOR_EACH (stage, stages) {
        struct launch_reply so_far = run->reply;
        if (limit > 0)
            run->timeout_seconds = fmax(limit - (double)so_far.wall_ns / 1e9, 1e-3);
        buffer_truncate(&run->output.text, 0);
        buffer_truncate(&run->errors.text, 0);
        run->output.cut = run->errors.cut = false;
        /* A plain command starts without a shell, whose cost would be the stage's. */
        job.command = stage->value;
        step = workload_run(lane, wrapper, job, false, stage->key, run, error);
        struct pipeline_step *done = vector_push(pipeline);
        done->name = stage->key;
        note_end(done, run);
        add_earlier(&run->reply, &so_far);
        run->input = NULL;
        if (step == STEP_FAILED)
            error_prefix(error, "stage %s", stage->key);
        if (step != STEP_DONE)
            break;
    }
    return step;
}

/* The step's processes, which the result only borrows; they come oldest first. */
static struct snapshot processes_of(const struct pipeline *pipeline,
                                    const struct pipeline_step *step,
                                    const struct snapshot *snapshot)
{
    uint64_t after_ns = step == pipeline->items ? 0 : step[-1].ended_unix_ns;
    struct snapshot own = {0};
    for (size_t i = 0; i < snapshot->process_count; i++) {
        uint64_t started_ns = snapshot->processes[i].started_unix_ns;
        if (started_ns > after_ns && started_ns <= step->ended_unix_ns && !own.process_count++)
            own.processes = &snapshot->processes[i];
    }
    return own;
}

static void nest_stages(struct snapshot_process *process, const char *outer)
{
    struct stage_section *section = process_section(process, &stage_probe);
    for (size_t i = 0; section && i < section->count; i++) {
        OWNED char *name = format_text("%s/%s", outer, section->stages[i].name);
        section->stages[i].name = must_have((void *)process_copy_text(process, name));
    }
}

void pipeline_nest_stages(const struct pipeline *pipeline, struct snapshot *snapshot)
{
    VECTOR_EACH (step, pipeline) {
        struct snapshot own = processes_of(pipeline, step, snapshot);
        for (size_t i = 0; i < own.process_count; i++)
            nest_stages(&own.processes[i], step->name);
    }
}

static void add_rates(const struct value_sink *sink, const struct pipeline_step *step)
{
    struct stage stage = {0};
    OWNED char *name = format_text("%salloc_bytes", sink->prefix);
    double alloc_bytes = trial_get_named(sink->record, sink->trial, name);
    amounts_set(&stage.amounts, STAGE_ITEMS, step->items);
    amounts_set(&stage.amounts, STAGE_WALL, step->reply.wall_ns);
    amounts_set(&stage.amounts, STAGE_USER, step->reply.usage.user_ns);
    amounts_set(&stage.amounts, STAGE_CPU, step->reply.usage.user_ns + step->reply.usage.sys_ns);
    if (!isnan(alloc_bytes))
        amounts_set(&stage.amounts, STAGE_ALLOC_BYTES, (uint64_t)alloc_bytes);
    sink_add_count(sink, "items", step->items);
    for (enum stage_figure figure = STAGE_ITEM_RATE; figure <= STAGE_ALLOC_PER_ITEM; figure++)
        if (!isnan(stage_figure(&stage, figure)))
            sink_add_real(sink, stage_figure_types[figure].name, stage_figure(&stage, figure));
}

void pipeline_add_values(const struct value_sink *whole, const struct pipeline *pipeline,
                         const struct snapshot *snapshot, bool heap)
{
    VECTOR_EACH (step, pipeline) {
        OWNED char *prefix = format_text("stage.%s.", step->name);
        struct value_sink sink = {whole->record, whole->trial, prefix};
        struct snapshot own = processes_of(pipeline, step, snapshot);
        if (launch_succeeded(&step->reply)) {
            sink_add_count(&sink, "runs", 1);
            command_values_add_usage(&sink, &step->reply);
            stage_values_restore(&sink, &own);
            if (heap)
                heap_values_add(&sink, &own, 1);
            if (step->has_items)
                add_rates(&sink, step);
        }
    }
    pipeline_note_unfinished(pipeline, whole->trial);
}

void pipeline_note_unfinished(const struct pipeline *pipeline, struct trial *trial)
{
    VECTOR_EACH (step, pipeline) {
        OWNED char *key = format_text("stage.%s.unfinished", step->name);
        if (!launch_succeeded(&step->reply))
            text_pairs_set(&trial->notes, key, "true");
    }
}
