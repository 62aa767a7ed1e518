/* What a command used, and the line that it printed, as a trial's values. */
#include "values/command_values.h"

#include <ctype.h>
#include <errno.h>

#include "os/machine.h"
#include "record/record_json.h"
#include "util/bounds.h"
#include "util/json_reader.h"
#include "util/units.h"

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

static void add_seconds(const struct value_sink *sink, const char *name, uint64_t nanoseconds,
                        const char *absent)
{
    if (absent)
        sink_mark_absent(sink, name, absent);
    else
        sink_add_real(sink, name, (double)nanoseconds / 1e9);
}

/* No program runs without a page fault, memory or CPU time, so a zero there is a sandbox's. */
void command_values_add_tree(const struct value_sink *sink, const struct tree_usage *usage,
                             bool is_whole_life)
{
    const char *unkept = "this kernel doesn't count it, as in a sandbox such as gVisor";
    const char *lost = usage->lost_processes ? "a process ignores SIGCHLD, so the kernel dropped "
                                               "its children's figures"
                                             : NULL;
    const char *no_events = usage->lacks_events ? unkept : lost;
    const char *no_io = usage->read_bytes.error ? IO_UNREADABLE : lost;
    const char *no_blocks = !is_whole_life && !no_events ? no_io : no_events;
    const char *no_memory = usage->peak_rss_bytes ? lost : unkept;
    const char *no_time = is_whole_life && usage->lacks_events && !usage->whole_cpu_ns.value
                              ? "it was below this kernel's tick"
                              : NULL;
    add_seconds(sink, "cpu_seconds", usage->whole_cpu_ns.value,
                usage->whole_cpu_ns.error ? lost : no_time);
    add_seconds(sink, "user_seconds", usage->user_ns, lost ? lost : no_time);
    add_seconds(sink, "sys_seconds", usage->sys_ns, lost ? lost : no_time);
    sink_add_count_unless(sink, "peak_rss_bytes", usage->peak_rss_bytes, no_memory);
    if (usage->has_several && !no_memory) {
        OWNED char *key = format_text("%speak_rss_bytes", sink->prefix);
        text_pairs_set(&sink->record->settings, key, "the largest of several processes");
    }
    if (usage->tree_peak_rss_bytes)
        sink_add_count(sink, "tree_peak_rss_bytes", usage->tree_peak_rss_bytes);
    sink_add_count_unless(sink, "minor_faults", usage->minor_faults, no_events);
    sink_add_count_unless(sink, "major_faults", usage->major_faults, no_events);
    sink_add_count_unless(sink, "read_bytes", usage->read_bytes.value, no_io);
    sink_add_count_unless(sink, "written_bytes", usage->written_bytes.value, no_io);
    sink_add_count_unless(sink, "block_in", usage->block_in, no_blocks);
    sink_add_count_unless(sink, "block_out", usage->block_out, no_blocks);
    sink_add_count_unless(sink, "context_switches", usage->context_switches, no_events);
}

void command_values_add_usage(const struct value_sink *sink, const struct launch_reply *reply)
{
    const struct tree_usage *usage = &reply->usage;
    sink_add_real(sink, "wall_seconds", (double)reply->wall_ns / 1e9);
    command_values_add_tree(sink, usage, true);
    sink_add_count_unless(sink, "instructions", usage->instructions.value,
                          why_not_counted(usage->instructions.error));
    sink_add_count_unless(sink, "cycles", usage->cycles.value,
                          why_not_counted(usage->cycles.error));
}

/* The last line, if it is an object. `why_not` is set only if it merely looks like one. */
static struct json_object *parse_result(const struct capture *output, struct error *why_not)
{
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

struct json_object *workload_result(const struct capture *output)
{
    return parse_result(output, &(struct error){""});
}

/* Its script may have expected that, and tare has no text to tell by. */
void command_values_note_errors(const struct value_sink *sink, const struct capture *errors)
{
    struct match found;
    if (errors->text.length && pattern_find(PATTERN("^(?:/\\S*/)?(?:ba|da)?sh: (?:line )?\\d++: "
                                                    "([-+\\w./]{1,99}+): (?:command )?not found$"),
                                            SPAN_OF(buffer_text(&errors->text)), &found))
        record_warn(
            sink->record,
            "a shell in the workload found no program \"%.*s\", so it may have skipped work",
            (int)found.groups[1].length, found.groups[1].start);
    else if (errors->text.length &&
             pattern_find(PATTERN("^(?|(?:.*: line \\d++: ++\\d++ )?(Segmentation fault|Aborted|"
                                  "Illegal instruction|Bus error|Floating point exception)"
                                  "(?: ++\\(core dumped\\).*| {2}.*)?$|"
                                  "(Traceback \\(most recent call last\\)):$)"),
                          SPAN_OF(buffer_text(&errors->text)), &found))
        record_warn(sink->record,
                    "the workload said \"%.*s\" and went on, so it may have skipped work",
                    (int)found.groups[1].length, found.groups[1].start);
}

/* The figures beside a failure are seldom those of the whole work. */
static bool marks_failure(const char *name, struct json_object *value)
{
    if (json_object_is_type(value, json_type_string))
        return (text_equals(name, "error") && json_object_get_string_len(value)) ||
               (text_equals(name, "status") &&
                !pattern_find(PATTERN("(?i)\\A(?:ok|pass|succe|done|complete|finished|good|valid|"
                                      "true|20\\d|0?\\z)"),
                              SPAN_OF(json_object_get_string(value)), NULL));
    if (!json_is_number(value) && !json_object_is_type(value, json_type_boolean))
        return false;
    double number = json_object_get_double(value);
    if (IS_ONE_OF(name, "success", "succeeded", "ok", "passed", "valid", "correct"))
        return number == 0;
    if (IS_ONE_OF(name, "exit_code", "exit_status", "returncode", "rc") ||
        (!json_is_number(value) &&
         IS_ONE_OF(name, "failed", "error", "timed_out", "timeout", "crashed")))
        return number != 0;
    if (IS_ONE_OF(name, "status", "status_code", "http_code"))
        return number != 0 && (number < 200 || number >= 400) && json_is_number(value);
    return number == -1 && metric_meaning_of(name).better == BETTER_LOWER;
}

static void warn_if_failed(struct record *record, const char *name, struct json_object *value)
{
    if (marks_failure(name, value))
        record_warn(record,
                    "the workload's \"%.60s\" seems to mark a failure, but the trial counts; have "
                    "it exit with an error",
                    name);
}

/* A figure that a wildcard's budget would seem to cover, but that is in quotes or nested. */
static void warn_if_unread(struct record *record, const char *name, struct json_object *value,
                           bool is_nested)
{
    double number;
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach (value, key, member)
            warn_if_unread(record, key, member, true);
    } else if (metric_meaning_of(name).better != BETTER_UNKNOWN &&
               parse_number(json_object_get_string(value) ? json_object_get_string(value) : "",
                            &number, &(struct error){""})) {
        record_warn(record, "the workload's \"%.60s\" is no metric, since it is %s", name,
                    is_nested ? "inside another object" : "in quotes");
    }
}

void command_values_add_result(const struct value_sink *sink, const struct capture *output)
{
    struct error why_not = {""};
    OWNED_JSON struct json_object *result = parse_result(output, &why_not);
    /* The cause is given without its column, which may differ in every trial. */
    if (!result && *why_not.message)
        record_warn(sink->record, "the workload's last line gave no metrics, being broken JSON:%s",
                    strchrnul(why_not.message, ' '));
    if (!result)
        return;
    json_object_object_foreach (result, key, member) {
        warn_if_failed(sink->record, key, member);
        if (!json_is_number(member))
            warn_if_unread(sink->record, key, member, false);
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
}
