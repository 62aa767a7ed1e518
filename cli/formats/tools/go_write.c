/* Writes a record as Go benchmark text, for benchstat and its kin. */
#include <ctype.h>

#include "base/utf8.h"
#include "formats/core/decimal.h"
#include "formats/tools/tools.h"

/* Go's tools split lines at any of Unicode's spaces. */
static void append_word(struct buffer *out, const char *text, size_t length)
{
    for (size_t at = 0, step; at < length; at += step ? step : 1) {
        uint32_t point = 0;
        step = utf8_decode(text + at, length - at, &point);
        bool is_space = point <= ' ' || (point >= 0x7f && point <= 0xa0) || point == 0x1680 ||
                        (point >= 0x2000 && point <= 0x200a) || point == 0x2028 ||
                        point == 0x2029 || point == 0x202f || point == 0x205f || point == 0x3000;
        if (!step || is_space)
            buffer_append_char(out, '_');
        else
            buffer_append(out, text + at, step);
    }
}

/* Adds the word as the table's next entry, numbered as Go would if it is there already. */
static void add_distinct(struct name_table *table, struct buffer *word)
{
    size_t index = table->entries.count;
    while (name_table_intern(table, buffer_text(word)) < index)
        buffer_printf(word, "#%02zu", index);
    buffer_free(word);
}

static void add_name(struct name_table *names, const char *cell)
{
    struct buffer name = {0};
    size_t prefix = strlen("Benchmark");
    if (!text_starts_with(cell, "Benchmark"))
        buffer_append_text(&name, "Benchmark");
    append_word(&name, cell, strlen(cell));
    if (name.length > prefix)
        name.data[prefix] = (char)toupper((unsigned char)name.data[prefix]);
    add_distinct(names, &name);
}

/* Gives the power of ten that the unit is of the metric's own. */
static int add_unit(struct name_table *units, const struct metric *metric)
{
    /* One that starts with "_" is the end of a name, and the last row fits any. */
    static const struct usual {
        const char *metric;
        const char *unit;
        int exponent;
    } rows[] = {{"wall_seconds", "ns/op", -9},    {"alloc_bytes", "B/op", 0},
                {"allocs", "allocs/op", 0},       {"bytes_per_second", "MB/s", 6},
                {"_bytes_per_second", "-B/s", 0}, {"_per_second", "/s", 0},
                {"_seconds", "-ns/op", -9},       {"", "", 0}};
    const struct usual *row = rows;
    while (*row->metric &&
           !(*row->metric == '_' ? text_ends_with : text_equals)(metric->name, row->metric))
        row++;
    size_t length = strlen(metric->name) - strlen(row->metric);
    struct buffer unit = {0};
    if (!*row->unit && decimal_length(metric->name) == length)
        buffer_append_char(&unit, '_');
    append_word(&unit, metric->name, length);
    buffer_append_text(&unit, row->unit);
    add_distinct(units, &unit);
    return row->exponent;
}

static void write_key(struct buffer *out, const char *key, const char *value)
{
    if (!value)
        return;
    buffer_printf(out, "%s: ", key);
    buffer_append_printable(out, value);
    buffer_append_char(out, '\n');
}

static void write_heading(const struct record *record, const struct name_table *units,
                          struct buffer *out)
{
    const struct provenance *provenance = &record->provenance;
    if (provenance->hosts.count) {
        write_key(out, "goos", provenance->hosts.items->os);
        write_key(out, "goarch", provenance->hosts.items->architecture);
        write_key(out, "cpu", provenance->hosts.items->cpu_model);
    }
    for (size_t i = 0; i < record->metrics.count; i++) {
        const struct metric *metric = &record->metrics.items[i];
        if (metric->better || metric->exact)
            buffer_printf(out, "Unit %s%s%s%s\n", units->entries.items[i].name,
                          metric->better ? " better=" : "",
                          metric->better ? direction_names[metric->better] : "",
                          metric->exact ? " assume=exact" : "");
    }
}

static void write_trial(const struct trial *trial, const char *name, const struct name_table *units,
                        const int *exponents, struct buffer *out)
{
    if (trial->failure) {
        buffer_printf(out, "--- FAIL: %s\n    ", name);
        buffer_append_printable(out, trial->failure);
        buffer_append_char(out, '\n');
        return;
    }
    if (!trial->values.count)
        return;
    buffer_printf(out, "%s\t1", name);
    VECTOR_EACH (value, &trial->values) {
        buffer_append_char(out, '\t');
        decimal_append(out, value, exponents[value->metric]);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each metric has its unit. */
        buffer_printf(out, " %s", units->entries.items[value->metric].name);
    }
    buffer_append_char(out, '\n');
}

bool go_write(const struct record *record, struct buffer *out, struct error *error)
{
    if (!record->cells.count)
        return fail(error, "the record has no trials to write");
    SCOPED(name_table) names = {0};
    SCOPED(name_table) units = {0};
    OWNED int *exponents = allocate(record->metrics.count, sizeof *exponents);
    for (size_t i = 0; i < record->cells.count; i++)
        add_name(&names, record->cells.items[i].name);
    for (size_t i = 0; i < record->metrics.count; i++)
        exponents[i] = add_unit(&units, &record->metrics.items[i]);
    write_heading(record, &units, out);
    bool has_sides = record_has_side(record, SIDE_REFERENCE);
    bool has_summary = false;
    for (size_t side = has_sides ? 0 : SIDE_CANDIDATE; side < SIDE_COUNT; side++) {
        write_key(out, "side", has_sides ? side_names[side] : NULL);
        write_key(out, "commit", record->provenance.subjects[side].revision);
        VECTOR_EACH (trial, &record->trials) {
            if (trial->side == side)
                write_trial(trial, names.entries.items[trial->cell].name, &units, exponents, out);
            has_summary |= trial->summary != NULL;
        }
    }
    if (has_summary)
        print_warning("Go's text can't mark a summary, so each is written as one sample");
    return true;
}
