/* Writes a record as CSV, a row per trial, with no field that a spreadsheet would run. */
#include <csv.h>

#include "base/number.h"
#include "formats/csv/csv_columns.h"
#include "util/file.h"

enum { PRINTED_BYTES = 1 << 16 };

/* Columns that are written only where some trial needs them. */
struct extras {
    bool design, time, revision, failure, summary;
    bool own_times; /* then the record's start is not the time of a trial that has none */
};

/* Whether a spreadsheet would run the text, or show it without its first character. */
static bool needs_apostrophe(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

const char *csv_unguarded(const char *field)
{
    return *field == '\'' && needs_apostrophe(field + 1) ? field + 1 : field;
}

static void write_text(struct buffer *out, const char *text)
{
    OWNED char *guarded = format_text("%s%s", needs_apostrophe(text) ? "'" : "", text);
    size_t length = strlen(guarded);
    size_t quoted = csv_write(NULL, 0, guarded, length);
    /* A spreadsheet that splits at other marks must not find a formula after one. */
    if (!strpbrk(guarded, ",;|\t\"\r\n") && *guarded != ' ' && !text_ends_with(guarded, " ")) {
        buffer_append(out, guarded, length);
    } else if (buffer_reserve(out, quoted)) {
        out->length += csv_write(out->data + out->length, quoted, guarded, length);
        out->data[out->length] = '\0';
    }
}

static void write_extra(struct buffer *out, bool wanted, const char *text)
{
    if (!wanted)
        return;
    buffer_append_char(out, ',');
    write_text(out, text ? text : "");
}

static const char *revision_of(const struct record *record, const struct trial *trial)
{
    const char *own = text_pairs_get(&trial->notes, "revision");
    return own ? own : record->provenance.subjects[trial->side].revision;
}

static void write_header(struct buffer *out, const struct record *record,
                         const struct extras *extras, const bool *used)
{
    buffer_append_text(out, CSV_OWN_COLUMNS);
    write_extra(out, extras->design, "design");
    write_extra(out, extras->time, "time");
    write_extra(out, extras->revision, "revision");
    write_extra(out, extras->failure, "failure");
    write_extra(out, extras->summary, "summary");
    for (size_t i = 0; i < record->metrics.count; i++) {
        const char *name = record->metrics.items[i].name;
        bool is_taken = IS_ONE_OF(name, "cell", "side", "round", "order", "design", "time",
                                  "revision", "failure", "summary", "");
        OWNED char *heading = format_text("%s%s", is_taken ? "user." : "", name);
        write_extra(out, used[i], heading);
    }
    buffer_append_char(out, '\n');
}

static void write_row(struct buffer *out, const struct record *record, const struct trial *trial,
                      const struct extras *extras, const bool *used)
{
    write_text(out, record->cells.items[trial->cell].name);
    buffer_printf(out, ",%s,%u,", side_names[trial->side], trial->round);
    buffer_append_u64(out, trial->order);
    write_extra(out, extras->design, design_names[record->design]);
    write_extra(out, extras->time,
                extras->own_times ? text_pairs_get(&trial->notes, "time")
                                  : record->provenance.started_at);
    write_extra(out, extras->revision, revision_of(record, trial));
    write_extra(out, extras->failure,
                trial->failure && !*trial->failure ? "no reason given" : trial->failure);
    write_extra(out, extras->summary, NULL);
    if (trial->summary)
        buffer_append_u64(out, trial->summary->count);
    for (uint32_t metric = 0; metric < record->metrics.count; metric++) {
        const struct value *value = trial_find(trial, metric);
        if (used[metric])
            buffer_append_char(out, ',');
        if (value)
            buffer_append_value(out, value);
    }
    buffer_append_char(out, '\n');
}

/* With `prints`, what is in `out` goes to standard output whenever it has grown large. */
static bool write_rows(const struct record *record, struct buffer *out, bool prints,
                       struct error *error)
{
    if (saturating_multiply(record->trials.count, record->metrics.count) > MOST_FIELDS)
        return fail(error, "%zu trials of %zu metrics are past the limit of %d fields in CSV",
                    record->trials.count, record->metrics.count, MOST_FIELDS);
    struct extras extras = {.design = record->design != DESIGN_BLOCKS};
    OWNED bool *used = allocate(record->metrics.count, sizeof *used);
    VECTOR_EACH (trial, &record->trials) {
        extras.own_times |= text_pairs_get(&trial->notes, "time") != NULL;
        extras.time |= extras.own_times || record->provenance.started_at;
        extras.revision |= revision_of(record, trial) != NULL;
        extras.failure |= trial->failure != NULL;
        extras.summary |= trial->summary != NULL;
        VECTOR_EACH (value, &trial->values)
            used[value->metric] = true;
    }
    write_header(out, record, &extras, used);
    VECTOR_EACH (trial, &record->trials) {
        write_row(out, record, trial, &extras, used);
        if (prints && out->length > PRINTED_BYTES && !print_output(out, error))
            return false;
    }
    return true;
}

bool csv_write_record(const struct record *record, struct buffer *out, struct error *error)
{
    return write_rows(record, out, false, error);
}

bool csv_print_record(const struct record *record, struct error *error)
{
    SCOPED(buffer) out = {0};
    return write_rows(record, &out, true, error) && print_output(&out, error);
}
