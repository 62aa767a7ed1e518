/* What each column of a CSV file holds. */
#include "formats/csv/csv_columns.h"

#include <ctype.h>
#include <math.h>

#include "formats/csv/csv_number.h"
#include "util/pattern.h"
#include "util/units.h"

enum { MOST_NOTES = 256 };

/* A role's first name is its own. The others serve where no column has that one. */
static const char *const role_names[ROLE_METRIC][5] = {
    [ROLE_CELL] = {"cell", "benchmark", "name", "command"},
    [ROLE_SIDE] = {"side"},
    [ROLE_ROUND] = {"round"},
    [ROLE_ORDER] = {"order"},
    [ROLE_DESIGN] = {"design"},
    [ROLE_TIME] = {"time", "timestamp", "date", "datetime"},
    [ROLE_REVISION] = {"revision", "commit", "sha"},
    [ROLE_FAILURE] = {"failure"},
    [ROLE_SUMMARY] = {"summary"},
    [ROLE_UNIT] = {"unit", "units", "time_unit"},
    [ROLE_NAME] = {"metric"},
};

/* What a column's fields are. Lines are 0 where there is no such field. */
struct survey {
    size_t numbers;
    size_t texts;
    size_t text_line;
    const char *text;
    enum unit unit;
    unsigned marks;
    bool has_percent;
};

struct finder {
    const struct input *input;
    const struct csv_table *table;
    struct import *import;
    struct csv_columns *columns;
};

static struct survey survey_column(const struct csv_table *table, size_t column)
{
    struct survey survey = {0};
    EACH_ROW(row, table)
    {
        const char *field = csv_field(table, row, column);
        struct csv_number number;
        if (csv_is_absent(field))
            continue;
        if (csv_number_parse(field, &number)) {
            survey.numbers++;
            survey.has_percent |= strchr(field, '%') != NULL;
            survey.unit = survey.unit ? survey.unit : number.unit;
            survey.marks |= number.marks == (MARK_POINT | MARK_COMMA) ? 0 : number.marks;
        } else if (!survey.texts++) {
            survey.text_line = row->line;
            survey.text = field;
        }
    }
    return survey;
}

/* Lowers "LOAD" and "Load Time", but neither "loadTime" nor a series' labels. */
static char *fold_case(const char *heading)
{
    char *name = copy_text(heading);
    bool keep = pattern_find(PATTERN("[a-z][A-Z]|\\{"), SPAN_OF(name), NULL);
    for (char *at = name; *at && !keep; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

static void join_words(char *name)
{
    for (char *at = name; *at; at++)
        *at = (char)(*at == ' ' || *at == '-' ? '_' : *at);
}

/* tare's own name for a figure that a heading spells without its unit; else NULL. */
static const char *own_name(const char *stem, enum unit unit)
{
    static const char *const times[][2] = {
        {"wall", "wall_seconds"},      {"wall_time", "wall_seconds"}, {"time", "wall_seconds"},
        {"real_time", "wall_seconds"}, {"cpu", "cpu_seconds"},        {"cpu_time", "cpu_seconds"},
        {"user", "user_seconds"},      {"sys", "sys_seconds"},        {"system", "sys_seconds"}};
    for (size_t i = 0; unit == UNIT_SECONDS && i < COUNT_OF(times); i++)
        if (text_equals(stem, times[i][0]))
            return times[i][1];
    bool is_rss = IS_ONE_OF(stem, "rss", "maxrss", "max_rss", "peak_rss");
    return is_rss && unit == UNIT_BYTES ? "peak_rss_bytes" : NULL;
}

static void name_with_unit(struct csv_column *column, const char *stem, size_t length,
                           enum unit unit)
{
    OWNED char *written = copy_bytes(stem, length);
    OWNED char *folded = fold_case(text_trim(written));
    join_words(folded);
    free(column->name);
    column->name = own_name(folded, unit) ? copy_text(own_name(folded, unit))
                                          : foreign_unit_name_with(folded, unit);
    column->unit = unit;
}

/* "Latency (ms)", "size [MiB]", or a bare "ns/op". */
static bool take_bracketed_unit(struct csv_column *column)
{
    const char *heading = column->heading;
    const char *open = strrchr(heading, text_ends_with(heading, "]") ? '[' : '(');
    bool bracketed = open && (text_ends_with(heading, "]") || text_ends_with(heading, ")"));
    OWNED char *label =
        bracketed ? copy_bytes(open + 1, strlen(open) - 2) : copy_text(column->name);
    struct foreign_unit unit = foreign_unit_parse(label);
    bool known = unit.unit != UNIT_COUNT && (bracketed || strchr(label, '/'));
    if (known && bracketed) {
        name_with_unit(column, heading, (size_t)(open - heading), unit.unit);
    } else if (!bracketed && (known || unit.per_operation)) {
        free(column->name);
        column->name = foreign_unit_metric(label);
        column->unit = unit.unit;
    }
    if (known)
        column->measure.scale = unit.scale;
    return known;
}

/* Any other name that ends in a unit is the one that its budgets use, and so stays. */
static void name_metric(struct csv_column *column, const struct survey *survey)
{
    if (take_bracketed_unit(column))
        return;
    OWNED char *joined = copy_text(column->name);
    join_words(joined);
    char *ending = strrchr(joined, '_');
    struct foreign_unit unit = foreign_unit_parse(ending ? ending + 1 : "");
    OWNED char *stem = copy_bytes(joined, ending ? (size_t)(ending - joined) : 0);
    OWNED char *expanded = metric_expand_short_name(joined);
    if (survey->has_percent && !text_equals(expanded, joined)) {
        free(column->name);
        column->name = format_text("%s_fraction", joined);
    } else if (own_name(stem, unit.unit)) {
        name_with_unit(column, stem, strlen(stem), unit.unit);
        column->measure.scale = unit.scale;
    } else if (survey->unit && metric_meaning_of(joined).unit == UNIT_COUNT) {
        const char *bare = unit.unit == survey->unit ? stem : joined;
        name_with_unit(column, bare, strlen(bare), survey->unit);
        column->unit_in_fields = true;
    } else if (metric_meaning_of(expanded).better && !strchr(joined, '{')) {
        replace_text(&column->name, strchr(column->name, '.') ? column->name : expanded);
    }
    for (char *at = column->name; !strchr(column->name, '{') && (at = strchr(at, ' '));)
        *at = '_';
}

const char *csv_role_field(const struct csv_table *table, const struct csv_columns *columns,
                           const struct csv_row *row, enum role role)
{
    size_t column = columns->by_role[role];
    return column == NAME_NOT_FOUND ? "" : csv_unguarded(csv_field(table, row, column));
}

bool csv_date_parse(const struct csv_column *column, const char *field, struct date *date)
{
    enum { DAY_OF_1970 = 25569, DAY_OF_2000 = 36526, DAY_OF_2100 = 73051 };
    if (text_equals(column->name, "time") ||
        !pattern_find(PATTERN("\\A\\d{5}(?:[.,]\\d++)?\\z"), SPAN_OF(field), NULL))
        return date_parse(field, date);
    OWNED char *plain = format_text("%.5s.%s", field, field + 5 + (field[5] != '\0'));
    double days = strtod(plain, NULL);
    time_t when = (time_t)round((days - DAY_OF_1970) * 86400);
    *date = (struct date){{true, true}, {when, when}};
    return days >= DAY_OF_2000 && days < DAY_OF_2100;
}

/* A column that is called "time" may hold durations, which their units show. */
static bool may_have_role(const struct finder *finder, size_t index, enum role role,
                          bool is_own_name)
{
    if (role < ROLE_UNIT && role != ROLE_TIME && is_own_name)
        return true;
    struct survey survey = survey_column(finder->table, index);
    if (role != ROLE_TIME)
        return role == ROLE_REVISION || survey.texts;
    struct date date;
    const struct csv_table *table = finder->table;
    const struct csv_column *column = &finder->columns->list.items[index];
    bool has_date =
        table->header + 1 < table->rows.count &&
        csv_date_parse(column, csv_field(table, &table->rows.items[table->header + 1], index),
                       &date) &&
        date.fits[DAY_FIRST];
    return !survey.unit &&
           (is_own_name || survey.texts || has_date || text_starts_with(column->name, "date"));
}

static void assign_roles(const struct finder *finder)
{
    struct csv_columns *columns = finder->columns;
    for (enum role role = 0; role < ROLE_METRIC; role++) {
        size_t *found = &columns->by_role[role];
        *found = NAME_NOT_FOUND;
        for (size_t alias = 0; role_names[role][alias] && !(alias && columns->is_own); alias++) {
            for (size_t i = 0; *found == NAME_NOT_FOUND && i < columns->list.count; i++) {
                struct csv_column *column = &columns->list.items[i];
                if (text_equals(column->name, role_names[role][alias]) &&
                    may_have_role(finder, i, role, alias == 0)) {
                    column->role = role;
                    *found = i;
                }
            }
        }
    }
}

/* 01/02/2024 is read as the column's other dates say, such as 13/02/2024. */
static bool find_date_order(const struct finder *finder, size_t index, struct error *error)
{
    const struct csv_row *unclear = NULL;
    EACH_ROW(row, finder->table)
    {
        const char *field = csv_field(finder->table, row, index);
        struct date date;
        if (date_starts_with_year(field) || !date_parse(field, &date))
            continue;
        if (date.fits[DAY_FIRST] != date.fits[MONTH_FIRST]) {
            finder->columns->list.items[index].date_order =
                date.fits[DAY_FIRST] ? DAY_FIRST : MONTH_FIRST;
            return true;
        }
        if (date_is_ambiguous(&date) && !unclear)
            unclear = row;
    }
    return !unclear ||
           fail(error,
                "%s:%zu: \"%s\" could have its day or its month first; write "
                "dates as YYYY-MM-DD",
                finder->input->name, unclear->line, csv_field(finder->table, unclear, index));
}

static bool is_listed(const char *list, const struct csv_column *column)
{
    OWNED char *all = format_text(",%s,", list ? list : "");
    OWNED char *own = format_text(",%s,", column->name);
    return strcasestr(all, own) != NULL;
}

/* Decides whether a column that has no role holds a metric, notes, or nothing. */
static bool classify(const struct finder *finder, size_t index, struct error *error)
{
    struct csv_column *column = &finder->columns->list.items[index];
    struct survey survey = survey_column(finder->table, index);
    const struct csv_row *header = &finder->table->rows.items[finder->table->header];
    bool counts_rows =
        index == 0 && !finder->columns->is_own && IS_ONE_OF(column->name, "", "#", "index");
    column->marks = survey.marks;
    if ((counts_rows && !survey.texts) || (!*column->name && !survey.numbers && !survey.texts)) {
        column->role = ROLE_NONE;
        return true;
    }
    if (!*column->name)
        return fail(error, "%s:%zu: column %zu has values but no name", finder->input->name,
                    header->line, index + 1);
    /* Among hashes or versions, some may be all digits. */
    bool has_meaning = metric_meaning_of(column->name).better != BETTER_UNKNOWN;
    if (survey.texts > survey.numbers && !(has_meaning && survey.numbers)) {
        column->role = ROLE_NOTE;
        if (survey.numbers ||
            (isdigit((unsigned char)*survey.text) && !date_parse(survey.text, &(struct date){0})))
            import_warn(
                finder->import,
                "%s:%zu: \"%.60s\" is not a number, so \"%.60s\" is kept as text and is no metric",
                finder->input->name, survey.text_line, survey.text, column->heading);
        return true;
    }
    if (survey.texts && is_listed(finder->input->by, column)) {
        column->role = ROLE_NOTE;
        return true;
    }
    if (survey.texts)
        return fail(error, "%s:%zu: \"%.60s\" under \"%.200s\" is not a number",
                    finder->input->name, survey.text_line, survey.text, column->heading);
    if (!finder->columns->is_own)
        name_metric(column, &survey);
    return true;
}

static void add_metric(struct csv_column *column, struct import *import)
{
    column->measure.metric =
        import_metric(import, column->name, column->unit ? unit_name(column->unit) : NULL);
    column->unit = unit_from_name(import->record->metrics.items[column->measure.metric].unit);
}

static bool is_plain_value(const char *name)
{
    return IS_ONE_OF(name, "value", "score", "result");
}

struct csv_column csv_column_in_row(const struct csv_column *column, const char *metric,
                                    const char *unit, struct import *import)
{
    const char *stem = *metric ? metric : column->heading;
    bool is_nameless = !*metric && is_plain_value(column->name);
    struct foreign_unit parsed = foreign_unit_parse(unit);
    struct csv_column own = {column->heading, ROLE_METRIC, .measure.scale = parsed.scale,
                             .marks = column->marks};
    if (is_nameless && *unit && (parsed.unit != UNIT_SECONDS || parsed.subject_length)) {
        own.measure = import_measure(import, unit, strlen(unit));
        replace_text(&own.name, import->record->metrics.items[own.measure.metric].name);
    } else if (parsed.unit != UNIT_COUNT) {
        stem = is_nameless ? "wall" : stem;
        name_with_unit(&own, stem, strlen(stem), parsed.unit);
    } else {
        /* A unit that tare doesn't know stays in the name, so that two are never pooled. */
        OWNED char *heading = *unit ? format_text("%s %s", stem, unit) : copy_text(stem);
        own.heading = heading;
        own.name = fold_case(heading);
        name_metric(&own, &(struct survey){0});
        own.heading = column->heading;
    }
    add_metric(&own, import);
    return own;
}

/* The columns of units and of metrics' names describe the one named "value", or else the one
   whose heading gives no unit. */
static bool find_varying(const struct finder *finder, struct error *error)
{
    struct csv_columns *columns = finder->columns;
    size_t unit = columns->by_role[ROLE_UNIT];
    size_t name = columns->by_role[ROLE_NAME];
    if (unit == NAME_NOT_FOUND && name == NAME_NOT_FOUND)
        return true;
    for (int by_name = 1; by_name >= 0; by_name--) {
        struct csv_column *found = NULL;
        size_t count = 0;
        VECTOR_EACH (column, &columns->list) {
            bool has_unit = column->unit || text_ends_with(column->heading, "_seconds") ||
                            text_ends_with(column->heading, "_bytes");
            if (column->role == ROLE_METRIC && !has_unit &&
                (!by_name || is_plain_value(column->name))) {
                found = column;
                count++;
            }
        }
        if (count == 1) {
            found->varies = true;
            return true;
        }
    }
    if (name != NAME_NOT_FOUND)
        columns->list.items[name].role = ROLE_NOTE;
    return unit == NAME_NOT_FOUND ||
           fail(error,
                "%s:%zu: it is unclear which column the units are for; name that one \"value\", or "
                "put units in the headings, as in \"latency (ms)\"",
                finder->input->name, finder->table->rows.items[finder->table->header].line);
}

/* These tables mix samples with aggregates, parameters or totals over many iterations. */
static bool refuse_other_tools(const struct finder *finder, struct error *error)
{
    static const char *const signs[][2] = {
        {"error_occurred", "run Google Benchmark with --benchmark_format=json"},
        {"score error (99.9%)", "run JMH with -rf json"},
        {"sample_measured_value", "give the folder target/criterion"},
    };
    VECTOR_EACH (column, &finder->columns->list)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (!finder->columns->is_own && text_equals(column->name, signs[i][0]))
                return fail(error, "%s: this tool's CSV does not hold plain samples; %s",
                            finder->input->name, signs[i][1]);
    return true;
}

static bool check_names(const struct csv_columns *columns, struct error *error)
{
    SCOPED(name_table) names = {0};
    size_t notes = 0;
    size_t metrics = 0;
    VECTOR_EACH (column, &columns->list) {
        size_t known = names.entries.count;
        metrics += column->role == ROLE_METRIC;
        if (column->role != ROLE_NONE && name_table_intern(&names, column->name) < known)
            return fail(error, "two columns give \"%.200s\"; rename one", column->name);
        if ((column->role == ROLE_NOTE || column->role == ROLE_OUTCOME) && ++notes > MOST_NOTES)
            return fail(error, "more than the limit of %d columns of text", MOST_NOTES);
    }
    return metrics || columns->by_role[ROLE_FAILURE] != NAME_NOT_FOUND ||
           fail(error, "no column holds a metric; a duration under \"time\" needs its unit, as "
                       "in \"time (ms)\"");
}

bool csv_columns_find(const struct input *input, const struct csv_table *table,
                      struct import *import, struct csv_columns *columns, struct error *error)
{
    const struct csv_row *header = &table->rows.items[table->header];
    struct finder finder = {input, table, import, columns};
    columns->is_own = text_starts_with(input->text, CSV_OWN_COLUMNS);
    for (size_t i = 0; i < header->count; i++) {
        const char *heading = csv_unguarded(csv_field(table, header, i));
        OWNED char *trimmed = copy_text(heading);
        *vector_push(&columns->list) = (struct csv_column){
            heading, ROLE_METRIC,
            columns->is_own ? copy_text(heading) : fold_case(text_trim(trimmed)),
            .measure.scale = UNSCALED};
    }
    if (!refuse_other_tools(&finder, error))
        return false;
    assign_roles(&finder);
    unsigned file_marks = 0;
    for (size_t i = 0; i < header->count; i++) {
        struct csv_column *column = &columns->list.items[i];
        if (column->role == ROLE_METRIC && !columns->is_own && !is_listed(input->by, column) &&
            (column->outcome = csv_outcome_of(table, i, column->name))) {
            column->role = ROLE_OUTCOME;
            *vector_push(&columns->outcomes) = i;
        }
        if ((column->role == ROLE_METRIC && !classify(&finder, i, error)) ||
            (column->role == ROLE_TIME && !find_date_order(&finder, i, error)))
            return false;
        file_marks |= column->role == ROLE_METRIC ? column->marks : 0;
    }
    if (!check_names(columns, error))
        return fail_within(error, "%s:%zu", input->name, header->line);
    VECTOR_EACH (column, &columns->list)
        column->marks = column->marks ? column->marks : file_marks;
    return find_varying(&finder, error);
}

void csv_columns_add_metrics(struct csv_columns *columns, struct import *import)
{
    VECTOR_EACH (column, &columns->list)
        if (column->role == ROLE_METRIC && !column->varies)
            add_metric(column, import);
}

void csv_columns_free(struct csv_columns *columns)
{
    VECTOR_EACH (column, &columns->list)
        free(column->name);
    vector_free(&columns->list);
    vector_free(&columns->outcomes);
}
