/* The accounts as lines of JSON, most of which hold an ordinary saved snapshot of a few
   series. As one document it would take 15 times its size in memory to read. */
#include "serve/collect/accounts.h"

#include "base/json_writer.h"
#include "live/source.h"
#include "os/segment_folder.h"
#include "serve/collect/series_sets.h"
#include "serve/collect/usage.h"
#include "snapshot/write.h"
#include "util/json_reader.h"

#define ACCOUNTS_FORMAT "tare-totals"
enum { ACCOUNTS_FORMAT_VERSION = 1, SERIES_PER_LINE = 200 };

enum part { PART_FOLDED, PART_TOTALS, PART_RUNNING, PART_FLOORS, PART_END };
static const char *const part_names[] = {"folded", "totals", "running", "floors", "end", NULL};

void members_free(struct members *members)
{
    VECTOR_EACH (member, members) {
        free(member->segment);
        process_free(&member->reading);
    }
    vector_free(members);
}

void accounts_free(struct accounts *accounts)
{
    snapshot_free(&accounts->totals.programs);
    members_free(&accounts->members);
    name_table_free(&accounts->folded);
    snapshot_free(&accounts->floors);
    *accounts = (struct accounts){0};
}

/* `segment` and `process` may be NULL. */
static void write_line(struct buffer *out, enum part part, const char *segment,
                       struct snapshot_process *process)
{
    size_t start = out->length;
    struct json_writer json = {.out = out};
    json_begin_object(&json, NULL);
    json_write_string(&json, "part", part_names[part]);
    json_write_optional_string(&json, "segment", segment);
    if (process) {
        json_write_raw(&json, "snapshot", "");
        snapshot_write_json(&(struct snapshot){.processes = process, .process_count = 1}, out);
    }
    json_end_object(&json);

    /* Strings hold their line breaks escaped, so each one here is layout, as is its indent. */
    size_t kept = start;
    bool in_indent = false;
    for (size_t at = start; at < out->length; at++) {
        char byte = out->data[at];
        in_indent = byte == '\n' || (in_indent && byte == ' ');
        if (!in_indent)
            out->data[kept++] = byte;
    }
    buffer_truncate(out, kept);
    buffer_append_char(out, '\n');
}

static void write_process(struct buffer *out, enum part part, const char *segment,
                          const struct snapshot_process *process)
{
    for (size_t first = 0; first < process->series_count; first += SERIES_PER_LINE) {
        size_t left = process->series_count - first;
        struct snapshot_process some = {
            .pid = process->pid,
            .program = process->program,
            .series = process->series + first,
            .series_count = left < SERIES_PER_LINE ? left : SERIES_PER_LINE,
        };
        write_line(out, part, segment, &some);
    }
}

/* Whether the program's series are sums, which would fall if this member's part were lost. */
static bool has_company(const struct accounts *accounts, const struct member *member)
{
    VECTOR_EACH (other, &accounts->members)
        if (other != member && text_equals(other->reading.program, member->reading.program))
            return true;
    return find_program(&accounts->totals.programs, member->reading.program) != NULL;
}

/* Only what the segment may not be able to tell the next collector. */
static void write_member(struct buffer *out, const struct accounts *accounts, struct member *member)
{
    struct snapshot_process *reading = &member->reading;
    bool all_totals = !reading->alive || has_company(accounts, member);
    OWNED VECTOR(struct snapshot_series) borrowed = {0};
    for (size_t i = 0; i < reading->series_count; i++) {
        const struct snapshot_series *series = &reading->series[i];
        bool wanted = all_totals ? !metric_ends_with_process(series->metric)
                                 : metric_is_cpu_time(series->metric);
        /* A damaged segment may have a series twice, and a file that did would be refused. */
        if (wanted && process_find(reading, series) == series)
            *vector_push(&borrowed) = *series;
    }
    struct snapshot_process worth_saving = {.pid = reading->pid,
                                            .program = reading->program,
                                            .series = borrowed.items,
                                            .series_count = borrowed.count};
    write_process(out, PART_RUNNING, member->segment, &worth_saving);
}

void accounts_write(const struct accounts *accounts, struct buffer *out)
{
    buffer_printf(out, "{\"format\": \"" ACCOUNTS_FORMAT "\", \"format_version\": %d}\n",
                  ACCOUNTS_FORMAT_VERSION);
    VECTOR_EACH (segment, &accounts->folded.entries)
        write_line(out, PART_FOLDED, segment->name, NULL);
    for (size_t i = 0; i < accounts->totals.programs.process_count; i++)
        write_process(out, PART_TOTALS, NULL, &accounts->totals.programs.processes[i]);
    VECTOR_EACH (member, &accounts->members)
        write_member(out, accounts, member);
    for (size_t i = 0; i < accounts->floors.process_count; i++)
        write_process(out, PART_FLOORS, NULL, &accounts->floors.processes[i]);
    write_line(out, PART_END, NULL, NULL);
}

struct reading_state {
    struct accounts *accounts;
    struct name_table segments; /* those named so far */
    bool ended;
};

static bool read_heading(struct json_object *line, struct error *error)
{
    if (!text_equals(json_object_get_string(json_member(line, "format")), ACCOUNTS_FORMAT))
        return fail(error, "its \"format\" is not \"" ACCOUNTS_FORMAT "\"");
    return json_check_version(line, ACCOUNTS_FORMAT_VERSION, error) &&
           json_check_keys(line, JSON_KEYS("format", "format_version"), error);
}

/* The name is that of a file that will be removed, so nothing else may pass. */
static bool note_segment(struct reading_state *state, const char *segment, struct error *error)
{
    size_t count = state->segments.entries.count;
    if (!segment || !folder_is_segment_name(segment))
        return fail(error, "\"segment\" is not the name of a segment");
    return name_table_intern(&state->segments, segment) == count ||
           fail(error, "%s is there twice", segment);
}

static void add_series_of(struct snapshot_process *into, const struct snapshot_process *from)
{
    for (size_t i = 0; i < from->series_count; i++)
        (void)merge_series(into, &from->series[i]);
}

static bool add_process(struct reading_state *state, enum part part, const char *segment,
                        struct snapshot_process *process, struct error *error)
{
    struct accounts *accounts = state->accounts;
    if (process->alive || remove_metrics(process, metric_ends_with_process) > 0)
        return fail(error, "the process is alive, or has a gauge");
    struct members *members = &accounts->members;
    if (part == PART_TOTALS) {
        totals_add_process(&accounts->totals, process);
    } else if (part == PART_FLOORS) {
        struct snapshot_process *known = find_program(&accounts->floors, process->program);
        add_series_of(known ? known : add_program(&accounts->floors, process->program), process);
    } else if (members->count > 0 &&
               text_equals(members->items[members->count - 1].segment, segment)) {
        add_series_of(&members->items[members->count - 1].reading, process);
    } else {
        if (!note_segment(state, segment, error))
            return false;
        *vector_push(members) = (struct member){copy_text(segment), *process};
        *process = (struct snapshot_process){0};
    }
    return true;
}

static bool read_part(struct reading_state *state, struct json_object *line, struct error *error)
{
    unsigned part = 0;
    const char *segment = NULL;
    if (state->ended)
        return fail(error, "a line after the end");
    if (!json_check_keys(line, JSON_KEYS("part", "segment", "snapshot"), error) ||
        !json_get_choice(line, "part", REQUIRED, part_names, &part, error) ||
        !json_get_text(line, "segment", OPTIONAL, &segment, error))
        return false;
    state->ended = part == PART_END;
    if (state->ended)
        return true;
    if (part == PART_FOLDED) {
        if (!note_segment(state, segment, error))
            return false;
        (void)name_table_intern(&state->accounts->folded, segment);
        return true;
    }
    SCOPED(snapshot) snapshot = {0};
    return snapshot_from_json(json_member(line, "snapshot"), &snapshot, error) &&
           (snapshot.process_count == 1 || fail(error, "the snapshot must have one process")) &&
           add_process(state, (enum part)part, segment, snapshot.processes, error);
}

bool accounts_parse(struct accounts *accounts, const char *text, size_t length, const char *name,
                    struct error *error)
{
    struct reading_state state = {.accounts = accounts};
    bool done = true;
    for (size_t at = 0, number = 1; done && at < length; number++) {
        const char *end = memchr(text + at, '\n', length - at);
        size_t line_length = end ? (size_t)(end - text) - at : length - at;
        OWNED_JSON struct json_object *line = json_parse(text + at, line_length, name, error);
        if (!line)
            done = fail(error, "not a line of valid JSON");
        else
            done = number == 1 ? read_heading(line, error) : read_part(&state, line, error);
        if (!done)
            error_prefix(error, "%s:%zu", name, number);
        at += line_length + 1;
    }
    name_table_free(&state.segments);
    return done && (state.ended || fail(error, "%s: cut short", name));
}
