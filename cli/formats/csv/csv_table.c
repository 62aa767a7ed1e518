/* Splits delimited text into a header and rows, through libcsv. */
#include "formats/csv/csv_table.h"

#include <csv.h>

#include "formats/core/lines.h"
#include "formats/csv/csv_number.h"
#include "util/bounds.h"

enum { SAMPLE_ROWS = 50, MOST_COLUMNS = 100000 };

struct splitter {
    struct csv_table *table;
    struct csv_row row;
    size_t line;
};

static void on_field(void *bytes, size_t length, void *context)
{
    struct splitter *splitter = context;
    struct csv_table *table = splitter->table;
    if (splitter->row.count++ > MOST_COLUMNS)
        return;
    *vector_push(&table->fields) = (uint32_t)table->text.length;
    buffer_append(&table->text, bytes, length);
    buffer_append_char(&table->text, '\0');
    if (table->text.failed)
        out_of_memory();
    /* A row of dashes, as under a header, is as good as empty. */
    splitter->row.filled +=
        strspn(table->text.data + table->text.length - 1 - length, "-:") < length;
}

static void on_row(int ending, void *context)
{
    (void)ending;
    struct splitter *splitter = context;
    struct csv_table *table = splitter->table;
    const char *first = splitter->row.filled ? csv_field(table, &splitter->row, 0) : "";
    bool is_comment = *first == '#' || text_starts_with(first, "```");
    if (splitter->row.filled > (size_t)is_comment)
        *vector_push(&table->rows) = splitter->row;
    splitter->row = (struct csv_row){splitter->line + 1, table->fields.count, 0, 0};
}

/* libcsv would take a tab for padding even where it is the delimiter. */
static int is_padding(unsigned char byte)
{
    return byte == ' ';
}

/* Excel's own way to name the delimiter: a first line of "sep=;". */
static bool names_delimiter(const char *text)
{
    return strncasecmp(text, "sep=", strlen("sep=")) == 0 && text[strlen("sep=")];
}

static bool split(const struct input *input, struct csv_table *table, size_t most_rows,
                  struct error *error)
{
    struct csv_parser parser;
    if (csv_init(&parser, CSV_REPALL_NL) != 0)
        out_of_memory();
    csv_set_delim(&parser, (unsigned char)table->delimiter);
    csv_set_space_func(&parser, is_padding);
    csv_set_blk_size(&parser, 1 << 16);
    struct splitter splitter = {table, {.line = 1, .first_field = table->fields.count}, 0};
    const char *line = input->text;
    bool ok = true;
    while (ok && *line && table->rows.count < most_rows) {
        const char *end = strchrnul(line, '\n');
        end += *end != '\0';
        if (++splitter.line == 1 && names_delimiter(line))
            line = end - 1;
        size_t length = (size_t)(end - line);
        ok = csv_parse(&parser, line, length, on_field, on_row, &splitter) == length ||
             fail(error, "%s", csv_strerror(csv_error(&parser)));
        line = end;
    }
    /* A line break ends the last row, unless it falls within quotes. */
    splitter.line++;
    (void)csv_parse(&parser, "\n", 1, on_field, on_row, &splitter);
    if (ok && !*line && splitter.row.line <= splitter.line)
        ok = fail(error, "a quote is never closed");
    csv_free(&parser);
    return ok || fail_within(error, "%s:%zu", input->name, splitter.row.line);
}

static size_t count_fields(const struct csv_table *table, const struct csv_row *row,
                           bool (*fits)(const char *field))
{
    size_t count = 0;
    for (size_t i = 0; i < row->count && i < MOST_COLUMNS; i++)
        count += fits(csv_field(table, row, i));
    return count;
}

static bool has_number(const struct csv_table *table, const struct csv_row *row)
{
    return count_fields(table, row, csv_is_number) > 0;
}

static bool stands_for_number(const char *field)
{
    return *field && csv_is_absent(field);
}

static bool is_usual_heading(const char *field)
{
    return IS_WORD(field, "cell", "benchmark", "name", "side", "metric", "value", "wall",
                   "wall_seconds");
}

/* Whether a row with no number is a better header than the one so far. It may as well be a
   sample that failed, as in "put,NaN". */
static bool displaces_header(const struct csv_table *table, const struct csv_row *row,
                             bool has_numbers)
{
    const struct csv_row *header = &table->rows.items[table->header];
    if (row->count == header->count && count_fields(table, row, stands_for_number))
        return false;
    if (row->filled != header->filled)
        return row->filled > header->filled;
    return !has_numbers && count_fields(table, row, is_usual_heading) >=
                               count_fields(table, header, is_usual_heading);
}

/* The header is the fullest row of names; among equals, the last before any numbers. Gives
   how well the rows below fit it, which is 0 if they hold no table. */
static size_t find_header(struct csv_table *table)
{
    const struct csv_row *rows = table->rows.items;
    size_t sampled = table->rows.count < SAMPLE_ROWS ? table->rows.count : SAMPLE_ROWS;
    size_t fullest = 0;
    size_t fitting = 0;
    bool has_numbers = false;
    for (size_t i = 0; i < sampled; i++) {
        bool numbers = has_number(table, &rows[i]);
        if (!numbers && (!fullest || displaces_header(table, &rows[i], has_numbers))) {
            table->header = i;
            fullest = rows[i].filled;
            fitting = 0;
            has_numbers = false;
        } else if (fullest && rows[i].count == rows[table->header].count) {
            fitting++;
            has_numbers |= numbers;
        }
    }
    size_t below = sampled - table->header - 1;
    if (!has_numbers)
        return 0;
    /* One column is a table only if nothing else is there. */
    for (size_t i = table->header + 1; fullest == 1 && i < sampled; i++)
        if (!has_number(table, &rows[i]) && !csv_is_absent(csv_field(table, &rows[i], 0)))
            return 0;
    return 2 * fitting < below ? 0 : 2 * fullest + (fitting == below);
}

/* 0 if no delimiter makes a table of the text. */
static char find_delimiter(const struct input *input)
{
    if (names_delimiter(input->text))
        return input->text[strlen("sep=")];
    char best = 0;
    size_t best_fit = 0;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        SCOPED(csv_table) sample = {.delimiter = *delimiter};
        struct error ignored;
        (void)split(input, &sample, SAMPLE_ROWS, &ignored);
        size_t fit = find_header(&sample);
        if (fit > best_fit) {
            best = *delimiter;
            best_fit = fit;
        }
    }
    return best;
}

bool csv_table_detect(const struct input *input)
{
    return find_delimiter(input) != 0;
}

static bool same_names(const struct csv_table *table, const struct csv_row *a,
                       const struct csv_row *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (strcasecmp(csv_field(table, a, i), csv_field(table, b, i)) != 0)
            return false;
    return true;
}

static bool check_width(const struct csv_table *table, const struct csv_row *row, size_t width,
                        struct error *error)
{
    size_t count = row->count;
    while (count > width && count <= MOST_COLUMNS && !*csv_field(table, row, count - 1))
        count--;
    if (count == width)
        return true;
    return fail(
        error, "the row has %zu field%s, but the header has %zu; %s", count, plural(count), width,
        count < width ? "is it cut short?" : "put quotes around a field that holds the delimiter");
}

/* Checks the rows, and drops the repeats of the header that joined files have. */
static bool check_rows(const struct input *input, struct csv_table *table, struct error *error)
{
    struct csv_row *header = &table->rows.items[table->header];
    if (header->count > MOST_COLUMNS)
        return fail(error, "%s: more than the limit of %d columns", input->name, MOST_COLUMNS);
    size_t kept = table->header + 1;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct csv_row *row = &table->rows.items[i];
        if (i < table->header && row->filled >= header->filled && header->filled > 2 &&
            has_number(table, row))
            return fail(error,
                        "%s:%zu: a row of values lies above the header, which is on line %zu",
                        input->name, row->line, header->line);
        if (i <= table->header ||
            (text_starts_with(csv_field(table, row, 0), "# ") && !has_number(table, row) &&
             !text_starts_with(input->text, CSV_OWN_COLUMNS)))
            continue;
        if (!check_width(table, row, header->count, error))
            return fail_within(error, "%s:%zu", input->name, row->line);
        if (!same_names(table, header, row))
            table->rows.items[kept++] = *row;
    }
    table->rows.count = kept;
    return true;
}

/* In a table of one column, a missing value is an empty line. A few of those, or one after each
   row, are only spacing. */
static bool check_empty_lines(const struct input *input, const struct csv_table *table,
                              struct error *error)
{
    const struct csv_row *header = &table->rows.items[table->header];
    size_t rows = table->rows.count - table->header - 1;
    if (header->count > 1)
        return true;
    size_t lines = input_line(input, input->text + input->length - 1) - header->line;
    bool is_spaced = lines <= 2 * rows + 2;
    EACH_ROW(row, table)
    is_spaced &= row->line == row[-1].line + 2;
    size_t empty = 0;
    struct span line;
    for (struct lines all = {input->text, 0}; lines_next(&all, &line);)
        empty += all.number > header->line && (!line.length || span_equals(line, "\"\""));
    return is_spaced || empty < 5 || 9 * empty <= rows ||
           fail(error,
                "%s:%zu: %zu of the %zu lines below are empty, which in one column may be runs "
                "with no value; write NA for those, or remove the lines",
                input->name, header->line, empty, lines);
}

/* Makes the first row, which has the given headings, take the place of the last title. */
static void place_headings(struct csv_table *table)
{
    struct csv_row *rows = table->rows.items;
    while (table->header + 1 < table->rows.count && rows[table->header + 1].filled < 2)
        table->header++;
    rows[table->header] = rows[0];
}

bool csv_table_read(const struct input *input, struct csv_table *table, struct error *error)
{
    table->delimiter = table->headings && !names_delimiter(input->text) ? 0 : find_delimiter(input);
    if (!table->delimiter) {
        const char *first = strpbrk(input->text, ",;\t");
        table->delimiter = *(first ? first : ",");
    }
    struct splitter given = {table, {.line = 1}, 0};
    for (const char *const *heading = table->headings; heading && *heading; heading++)
        on_field((void *)*heading, strlen(*heading), &given);
    on_row(0, &given);
    if (!split(input, table, MOST_TRIALS + SAMPLE_ROWS, error))
        return false;
    if (table->headings)
        place_headings(table);
    else
        (void)find_header(table);
    if (!table->rows.count || has_number(table, &table->rows.items[table->header]))
        return fail(error, "%s: found no header; the first row must name the columns", input->name);
    return check_empty_lines(input, table, error) && check_rows(input, table, error);
}

size_t csv_table_doubtful_line(const struct csv_table *table)
{
    const struct csv_row *header = &table->rows.items[table->header];
    size_t with_numbers = 0;
    for (const struct csv_row *row = table->rows.items; row < header; row++) {
        bool is_comment = *csv_field(table, row, 0) == '#';
        if (is_comment || row->filled < 2 ||
            (row->count == header->count && same_names(table, row, header)))
            continue;
        with_numbers += has_number(table, row);
        if (row->filled >= header->filled || with_numbers > 1)
            return row->line;
    }
    return 0;
}

static bool drop_total(const struct input *input, struct csv_table *table, struct import *import)
{
    const struct csv_row *last = &table->rows.items[table->rows.count - 1];
    const char *label = csv_field(table, last, 0);
    bool is_total = IS_WORD(label, "total", "totals", "grand total", "average");
    for (const struct csv_row *row = table->rows.items + table->header; row < last; row++)
        is_total &= !text_equals(label, csv_field(table, row, 0));
    if (!is_total || table->rows.count < table->header + 3)
        return false;
    import_warn(import, "%s:%zu: the row \"%s\" is taken to sum up the others, and is left out",
                input->name, last->line, label);
    table->rows.count--;
    return true;
}

void csv_table_drop_totals(const struct input *input, struct csv_table *table,
                           struct import *import)
{
    for (bool more = true; more;)
        more = drop_total(input, table, import);
}

void csv_table_free(struct csv_table *table)
{
    buffer_free(&table->text);
    vector_free(&table->fields);
    vector_free(&table->rows);
}
