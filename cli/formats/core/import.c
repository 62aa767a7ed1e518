/* What the readers of other tools' files share. */
#include "formats/core/import.h"

#include <math.h>

#include "base/utf8.h"
#include "util/timestamp.h"
#include "util/units.h"

enum { MOST_WARNINGS = 20 };

size_t input_line(const struct input *input, const char *at)
{
    size_t line = 1;
    for (const char *byte = input->text; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

struct import import_begin(struct record *record, const char *tool)
{
    record->design = DESIGN_BLOCKS;
    replace_text(&record->provenance.tool, tool);
    return (struct import){.record = record};
}

/* How often each text was counted. */
struct tally {
    struct name_table texts;
    VECTOR(size_t) counts;
};

static size_t *tally_of(struct tally *tally, const char *name, size_t name_length,
                        const char *qualifier)
{
    OWNED char *text = format_text("%.*s" QUALIFIER_END "%.*s", (int)name_length, name,
                                   (int)strcspn(qualifier, QUALIFIER_END), qualifier);
    size_t index = name_table_intern(&tally->texts, text);
    return index == tally->counts.count ? vector_push(&tally->counts) : &tally->counts.items[index];
}

static void tally_free(struct tally *tally)
{
    name_table_free(&tally->texts);
    vector_free(&tally->counts);
}

/* The qualifier after the one that starts at `at`, or after a key's name. */
static const char *next_qualifier(const char *at)
{
    at += strcspn(at, QUALIFIER_END);
    return *at ? at + 1 : at;
}

static void append_name(struct buffer *name, const char *key, size_t length, struct tally *tally)
{
    buffer_append_valid_utf8(name, key, length);
    size_t namesakes = *tally_of(tally, key, length, "");
    size_t shown = 0;
    for (const char *at = next_qualifier(key + length); *at; at = next_qualifier(at)) {
        if (*tally_of(tally, key, length, at) < namesakes) {
            buffer_append_text(name, shown++ ? ", " : " (");
            buffer_append_valid_utf8(name, at, strcspn(at, QUALIFIER_END));
        }
    }
    buffer_append_text(name, shown ? ")" : "");
}

static void name_cells(struct import *import)
{
    struct record *record = import->record;
    SCOPED(tally) tally = {0};
    for (size_t i = 0; i < record->cells.count; i++) {
        const char *key = record->cells.items[i].name;
        size_t length = import->cells.items[i].name_length;
        ++*tally_of(&tally, key, length, "");
        for (const char *at = next_qualifier(key + length); *at; at = next_qualifier(at))
            ++*tally_of(&tally, key, length, at);
    }
    struct name_table names = {0};
    for (size_t i = 0; i < record->cells.count; i++) {
        SCOPED(buffer) name = {0};
        append_name(&name, record->cells.items[i].name, import->cells.items[i].name_length, &tally);
        while (name_table_intern(&names, buffer_text(&name)) < i)
            buffer_printf(&name, " #%zu", i + 1);
        record->cells.items[i].name = names.entries.items[i].name;
    }
    name_table_free(&record->cell_names);
    record->cell_names = names;
}

bool import_end(struct import *import, bool ok, const char *place, struct error *error)
{
    if (ok && !import->record->trials.count) {
        error_set(error, "found no %s results", import->record->provenance.tool);
        ok = place && fail_within(error, "%s", place);
    }
    if (ok)
        name_cells(import);
    import_next_run(import);
    vector_free(&import->cells);
    buffer_free(&import->key);
    name_table_free(&import->labels);
    vector_free(&import->measures);
    return ok;
}

bool import_cell(struct import *import, const char *name, size_t length, const char *qualifiers,
                 uint32_t *cell, struct error *error)
{
    buffer_truncate(&import->key, 0);
    buffer_append(&import->key, name, length);
    buffer_append_text(&import->key, QUALIFIER_END);
    buffer_append_text(&import->key, qualifiers ? qualifiers : "");
    if (import->key.failed)
        out_of_memory();
    *cell = record_cell(import->record, import->key.data);
    if (*cell == import->cells.count)
        vector_push(&import->cells)->name_length = length;
    return record_check_limits(import->record, error);
}

bool import_new_cell(struct import *import, const char *name, const char *qualifiers,
                     uint32_t *cell, struct error *error)
{
    size_t known = import->cells.count;
    if (!import_cell(import, name, strlen(name), qualifiers, cell, error))
        return false;
    if (*cell == known)
        return true;
    OWNED char *numbered =
        format_text("%s#%zu" QUALIFIER_END, qualifiers ? qualifiers : "", known + 1);
    return import_cell(import, name, strlen(name), numbered, cell, error);
}

bool import_cell_of_run(struct import *import, struct span name, const char *qualifiers,
                        uint32_t *cell, struct error *error)
{
    qualifiers = qualifiers ? qualifiers : "";
    OWNED char *key =
        format_text("%.*s" QUALIFIER_END "%s", (int)name.length, name.start, qualifiers);
    size_t index = name_table_intern(&import->in_run, key);
    size_t *count = index == import->repeats.count ? vector_push(&import->repeats)
                                                   : &import->repeats.items[index];
    OWNED char *numbered =
        ++*count > 1 ? format_text("%s#%zu" QUALIFIER_END, qualifiers, *count) : NULL;
    return import_cell(import, name.start, name.length, numbered ? numbered : qualifiers, cell,
                       error);
}

void import_next_run(struct import *import)
{
    name_table_free(&import->in_run);
    vector_free(&import->repeats);
}

struct trial *import_trial(struct import *import, uint32_t cell, enum side side,
                           struct error *error)
{
    struct record *record = import->record;
    uint32_t round = ++import->cells.items[cell].rounds[side];
    struct trial *trial = record_add_trial(record, cell, round, side, record->trials.count + 1);
    return record_check_limits(record, error) ? trial : NULL;
}

void import_summary(struct trial *trial, uint64_t count, double lower_bound, double upper_bound)
{
    trial->summary = allocate(1, sizeof *trial->summary);
    *trial->summary = (struct summary){count, lower_bound, upper_bound};
}

uint32_t import_metric(struct import *import, const char *name, const char *unit)
{
    size_t known = import->record->metrics.count;
    SCOPED(buffer) valid = {0};
    buffer_append_valid_utf8(&valid, name, strlen(name));
    uint32_t index = record_metric(import->record, buffer_text(&valid));
    struct metric *metric = &import->record->metrics.items[index];
    if (index < known)
        return index;
    if (metric->source == SOURCE_UNKNOWN)
        metric->source = SOURCE_BENCHMARK;
    if (unit)
        replace_text(&metric->unit, unit);
    enum unit base = unit_from_name(metric->unit);
    if (base != UNIT_COUNT && !(metric->better && metric_name_is_reserved(name)))
        metric->better = direction_by_words(
            name, base == UNIT_SECONDS || base == UNIT_BYTES ? BETTER_LOWER : BETTER_HIGHER);
    return index;
}

struct measure import_measure(struct import *import, const char *label, size_t length)
{
    size_t index = name_table_add(&import->labels, label, length);
    if (index == NAME_NOT_FOUND)
        out_of_memory();
    if (index < import->measures.count)
        return import->measures.items[index];
    label = import->labels.entries.items[index].name;
    struct foreign_unit parsed = foreign_unit_parse(label);
    OWNED char *name = foreign_unit_metric(label);
    struct metric_meaning meaning = metric_meaning_of(name);
    bool name_says_unit = meaning.unit != UNIT_COUNT ||
                          (meaning.source != SOURCE_UNKNOWN && !text_equals(name, "cycles"));
    const char *unit = parsed.unit != UNIT_COUNT ? unit_name(parsed.unit)
                       : name_says_unit          ? NULL
                                                 : name;
    struct measure measure = {import_metric(import, name, unit), parsed.scale};
    return *vector_push(&import->measures) = measure;
}

void import_set(struct import *import, struct trial *trial, struct measure measure,
                const char *number, size_t length)
{
    struct value value = decimal_read(number, length, measure.scale);
    value.metric = measure.metric;
    import_set_value(import, trial, value);
}

void import_set_value(struct import *import, struct trial *trial, struct value value)
{
    trial_set(trial, value);
    if (value.type == VALUE_REAL && !isfinite(value.real))
        record_mark_absent(import->record, import->record->metrics.items[value.metric].name,
                           "the file has no finite number for it");
}

/* json-c keeps a number's own digits, which scale exactly where its double would not. */
static const char *number_text(struct json_object *number)
{
    const char *text = number ? json_object_get_string(number) : "NaN";
    return *text && decimal_length(text) == strlen(text) ? text : NULL;
}

bool import_set_json(struct import *import, struct trial *trial, struct measure measure,
                     struct json_object *number, struct error *error)
{
    const char *text = number_text(number);
    if (!text)
        return fail(error, "\"%.40s\" is not a number", json_object_get_string(number));
    import_set(import, trial, measure, text, strlen(text));
    return true;
}

double import_scaled(struct json_object *number, struct scale scale)
{
    const char *text = number_text(number);
    if (!text)
        return NAN;
    struct value value = decimal_read(text, strlen(text), scale);
    return value_as_double(&value);
}

const char *import_text(struct json_object *object, const char *key)
{
    struct json_object *member = json_member(object, key);
    bool has_text =
        json_object_is_type(member, json_type_string) && json_object_get_string_len(member);
    return has_text ? json_object_get_string(member) : NULL;
}

uint64_t import_count(struct json_object *object, const char *key)
{
    double count = import_scaled(json_member(object, key), UNSCALED);
    return count >= 1 && count < 0x1p64 ? (uint64_t)count : 0;
}

struct host *import_host(struct import *import)
{
    struct provenance *provenance = &import->record->provenance;
    return provenance->hosts.count ? provenance->hosts.items : vector_push(&provenance->hosts);
}

void import_start_time(struct import *import, const char *date)
{
    struct date read;
    if (date && date_parse(date, &read) && !date_is_ambiguous(&read))
        replace_text(
            &import->record->provenance.started_at,
            timestamp_format(read.when[read.fits[DAY_FIRST] ? DAY_FIRST : MONTH_FIRST]).text);
    else if (date)
        import_warn(import, "\"%.60s\" is no clear date, so the start time is left out", date);
}

void import_warn(struct import *import, const char *format, ...)
{
    if (import->record->warnings.count >= MOST_WARNINGS) {
        record_warn(import->record, "there are more warnings than these %d", MOST_WARNINGS);
        return;
    }
    SCOPED(buffer) text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    record_warn(import->record, "%s", buffer_text(&text));
}
