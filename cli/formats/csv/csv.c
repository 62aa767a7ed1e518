/* Reads CSV with a row per sample or per revision, and a column per metric. */
#include <math.h>

#include "formats/core/lines.h"
#include "formats/csv/csv_cells.h"
#include "formats/csv/csv_number.h"
#include "formats/csv/csv_placeholders.h"
#include "util/bounds.h"
#include "util/timestamp.h"
#include "util/units.h"

struct reader {
    struct import import;
    struct csv_table table;
    struct csv_columns columns;
    const struct csv_row *row;
    struct buffer name; /* of the row's cell */
};

static const char *field_of(const struct reader *reader, enum role role)
{
    return csv_role_field(&reader->table, &reader->columns, reader->row, role);
}

static bool read_side(const char *text, enum side *side, struct error *error)
{
    *side =
        IS_WORD(text, "reference", "old", "before", "baseline") ? SIDE_REFERENCE : SIDE_CANDIDATE;
    return *side == SIDE_REFERENCE || IS_WORD(text, "candidate", "new", "after", "contender") ||
           fail(error, "the side is \"%.60s\"; expected reference or candidate", text);
}

/* Where no number shows the decimal mark, the delimiter may: a file has semicolons because
   its commas are decimal. */
static unsigned choose_mark(const struct reader *reader, const struct csv_column *column,
                            const struct csv_number *number)
{
    if (!csv_number_is_ambiguous(number))
        return number->marks == MARK_COMMA ? MARK_COMMA : MARK_POINT;
    if (column->marks)
        return column->marks == (MARK_POINT | MARK_COMMA) ? 0 : column->marks;
    bool has_comma = strchr(number->text, ',') != NULL;
    if (reader->table.delimiter == ';')
        return has_comma ? MARK_COMMA : 0;
    return has_comma ? 0 : MARK_POINT;
}

static bool read_value(struct reader *reader, const struct csv_column *column, const char *field,
                       struct trial *trial, struct error *error)
{
    struct csv_number number;
    if (csv_is_absent(field) || !csv_number_parse(field, &number)) {
        if (!trial->failure)
            record_mark_absent(reader->import.record,
                               reader->import.record->metrics.items[column->measure.metric].name,
                               "the file has no number for it");
        return true;
    }
    unsigned mark = choose_mark(reader, column, &number);
    if (!mark)
        return fail(error,
                    "\"%s\" is ambiguous: its mark could be decimal or part thousands; "
                    "write it without thousands marks, or with another count of decimals",
                    field);
    bool has_unit = number.unit || strchr(field, '%');
    if (has_unit ? number.unit != column->unit : column->unit_in_fields)
        return fail(error, "\"%s\" %s, but the column is in %s", field,
                    has_unit ? "is in another unit" : "has no unit", unit_name(column->unit));
    csv_number_settle(&number, mark);
    bool scales_itself = number.unit || number.scale.exponent;
    struct measure measure = {column->measure.metric,
                              scales_itself ? number.scale : column->measure.scale};
    import_set(&reader->import, trial, measure, number.text, strlen(number.text));
    return true;
}

static bool read_time(const struct csv_column *column, const char *field, struct trial *trial,
                      struct error *error)
{
    struct date date;
    if (!csv_date_parse(column, field, &date) || !date.fits[column->date_order])
        return fail(error, "\"%.60s\" is no date; write it as 2026-10-22T23:10:07Z%s", field,
                    csv_is_number(field) ? ", or if it is a duration, give the column a unit, as "
                                           "in \"time (ms)\""
                                         : "");
    text_pairs_set(&trial->notes, "time", timestamp_format(date.when[column->date_order]).text);
    return true;
}

static bool read_field(struct reader *reader, const struct csv_column *column, const char *field,
                       struct trial *trial, struct error *error)
{
    unsigned design;
    uint64_t round;
    if (column->varies) {
        struct csv_column own = csv_column_in_row(column, field_of(reader, ROLE_NAME),
                                                  field_of(reader, ROLE_UNIT), &reader->import);
        bool ok = read_value(reader, &own, field, trial, error);
        free(own.name);
        return ok && record_check_limits(reader->import.record, error);
    }
    if (column->role == ROLE_METRIC)
        return read_value(reader, column, field, trial, error);
    if (!*field)
        return true;
    switch (column->role) {
    case ROLE_ROUND:
        if (!parse_count(field, &round, error))
            return false;
        trial->round = (uint32_t)round;
        return round < MOST_ROUNDS || fail(error, "%s is past the limit of %d", field, MOST_ROUNDS);
    case ROLE_ORDER:
        return parse_count(field, &trial->order, error);
    case ROLE_DESIGN:
        if (!text_choose(field, design_names, &design, error))
            return false;
        reader->import.record->design = design;
        return true;
    case ROLE_TIME:
        return read_time(column, field, trial, error);
    case ROLE_SUMMARY:
        import_summary(trial, 0, NAN, NAN);
        return parse_count(field, &trial->summary->count, error);
    case ROLE_REVISION:
    case ROLE_OUTCOME:
    case ROLE_NOTE:
        text_pairs_set(&trial->notes, column->role == ROLE_REVISION ? "revision" : column->name,
                       csv_unguarded(field));
        return true;
    default:
        return true;
    }
}

static bool read_row(struct reader *reader, struct error *error)
{
    const size_t *by_role = reader->columns.by_role;
    enum side side = SIDE_CANDIDATE;
    uint32_t cell;
    buffer_truncate(&reader->name, 0);
    csv_cell_name(&reader->table, &reader->columns, reader->row, &reader->name);
    if (!reader->name.length)
        return fail(error, "the row names no cell");
    if ((by_role[ROLE_SIDE] != NAME_NOT_FOUND &&
         !read_side(field_of(reader, ROLE_SIDE), &side, error)) ||
        !import_cell(&reader->import, reader->name.data, reader->name.length, NULL, &cell, error))
        return false;
    struct trial *trial = import_trial(&reader->import, cell, side, error);
    if (!trial)
        return false;
    (void)csv_failure(&reader->table, &reader->columns, reader->row, &trial->failure);
    for (size_t i = 0; i < reader->columns.list.count; i++) {
        const struct csv_column *column = &reader->columns.list.items[i];
        if (!read_field(reader, column, csv_field(&reader->table, reader->row, i), trial, error))
            return fail_within(error, "under \"%.200s\"", column->heading);
    }
    return true;
}

static void count_rounds_from_one(struct record *record)
{
    bool from_zero = false;
    VECTOR_EACH (trial, &record->trials)
        from_zero |= trial->round == 0;
    VECTOR_EACH (trial, &record->trials)
        trial->round += from_zero;
}

/* A file of one revision is that revision's result, from the earliest of its times. */
static void keep_provenance(struct record *record)
{
    const char *earliest = NULL;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const char *revision = NULL;
        size_t changes = 0;
        VECTOR_EACH (trial, &record->trials) {
            const char *own = text_pairs_get(&trial->notes, "revision");
            const char *time = text_pairs_get(&trial->notes, "time");
            if (time && (!earliest || strcmp(time, earliest) < 0))
                earliest = time;
            if (trial->side == side && !text_equals(own, revision)) {
                revision = own;
                changes++;
            }
        }
        replace_text(&record->provenance.subjects[side].revision, changes == 1 ? revision : NULL);
    }
    replace_text(&record->provenance.started_at, earliest);
}

static void warn_of_failures(struct reader *reader, const char *file)
{
    for (size_t i = 0; i < reader->columns.list.count; i++) {
        const struct csv_column *column = &reader->columns.list.items[i];
        const struct csv_row *row =
            column->names_cell ? NULL : csv_doubtful_row(&reader->table, &reader->columns, i);
        if (row)
            import_warn(
                &reader->import,
                "%s:%zu: a row with \"%.60s\" under \"%.60s\" is taken as a sample; if that "
                "marks a failed run, name the column \"status\"",
                file, row->line, csv_field(&reader->table, row, i), column->heading);
    }
}

static bool read_text(const struct input *input, struct record *record, struct error *error)
{
    struct reader reader = {.import = import_begin(record, "CSV")};
    bool ok = csv_table_read(input, &reader.table, error);
    size_t doubtful = ok ? csv_table_doubtful_line(&reader.table) : 0;
    if (doubtful)
        import_warn(&reader.import,
                    "%s:%zu: line %zu is taken as the header, and all above it is left out",
                    input->name, doubtful, reader.table.rows.items[reader.table.header].line);
    if (ok && !text_starts_with(input->text, CSV_OWN_COLUMNS))
        csv_table_drop_totals(input, &reader.table, &reader.import);
    ok = ok && csv_columns_find(input, &reader.table, &reader.import, &reader.columns, error) &&
         csv_cells_find(input, &reader.table, &reader.columns, error);
    if (ok)
        csv_columns_add_metrics(&reader.columns, &reader.import);
    for (size_t i = reader.table.header + 1; ok && i < reader.table.rows.count; i++) {
        reader.row = &reader.table.rows.items[i];
        ok =
            read_row(&reader, error) || fail_within(error, "%s:%zu", input->name, reader.row->line);
    }
    if (ok && !reader.columns.is_own) {
        warn_of_failures(&reader, input->name);
        csv_drop_placeholders(&reader.import);
    }
    count_rounds_from_one(record);
    keep_provenance(record);
    buffer_free(&reader.name);
    csv_columns_free(&reader.columns);
    csv_table_free(&reader.table);
    return import_end(&reader.import, ok, input->name, error);
}

const struct format csv_format = {
    .name = "csv",
    .extension = ".csv",
    .detect = csv_table_detect,
    .read = read_text,
    .write = csv_write_record,
    .print = csv_print_record,
};
