/* Reads Prometheus text. Timestamps and exemplars are passed over. */
#include <math.h>

#include "formats/core/lines.h"
#include "formats/prometheus/prometheus.h"
#include "util/file.h"

#define BLANKS " \t"

/* Where a sample's value goes. */
enum part { PART_NONE, PART_GAUGE, PART_COUNTER, PART_COUNT, PART_SUM, PART_BUCKET };

struct parser {
    struct scrape *scrape;
    struct name_table families; /* those with a TYPE line */
    struct text_list types;
};

static const char *type_of(const struct parser *parser, const char *family, size_t length)
{
    size_t index = name_table_find(&parser->families, family, length);
    return index < parser->types.count ? parser->types.items[index] : NULL;
}

/* For a part of a distribution, it shortens `*length` to the family's name. */
static enum part classify(const struct parser *parser, const char *name, size_t *length)
{
    static const struct {
        const char *ending;
        const char *type;
        enum part part;
    } rows[] = {
        {"", "counter", PART_COUNTER},         {"", "gauge", PART_GAUGE},
        {"_total", "counter", PART_COUNTER},   {"_created", "counter", PART_NONE},
        {"_bucket", "histogram", PART_BUCKET}, {"_count", "histogram", PART_COUNT},
        {"_sum", "histogram", PART_SUM},       {"_created", "histogram", PART_NONE},
        {"_count", "summary", PART_COUNT},     {"_sum", "summary", PART_SUM},
        {"_created", "summary", PART_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        size_t family = *length - strlen(rows[i].ending);
        if (text_ends_with(name, rows[i].ending) &&
            text_equals(type_of(parser, name, family), rows[i].type)) {
            *length = rows[i].part >= PART_COUNT ? family : *length;
            return rows[i].part;
        }
    }
    return text_ends_with(name, "_total") ? PART_COUNTER : PART_GAUGE;
}

/* Takes all up to the closing brace off `rest`, and adds each label as name="value". */
static bool read_labels(struct text_list *labels, struct span *rest, struct error *error)
{
    struct match match;
    while (
        pattern_find(PATTERN("\\A(?:}|([\\w:]++)\\s*+=\\s*+\"((?:[^\"\\\\]++|\\\\.)*+)\"\\s*+,?)"),
                     *rest, &match)) {
        *rest = span_between(span_end(match.groups[0]), span_end(*rest));
        if (!match.groups[1].length)
            return true;
        /* An empty value is the same as no label. */
        if (match.groups[2].length)
            *vector_push(labels) =
                format_text("%.*s=\"%.*s\"", (int)match.groups[1].length, match.groups[1].start,
                            (int)match.groups[2].length, match.groups[2].start);
    }
    return fail(error, "expected label=\"value\" or }, not \"%.40s\"", rest->start);
}

static bool read_number(const char *text, struct value *value, struct error *error)
{
    size_t length = strcspn(text, BLANKS "\"");
    char *end;
    errno = 0;
    *value = (struct value){.type = VALUE_UNSIGNED, .unsigned_integer = strtoull(text, &end, 10)};
    if (errno || end != text + length || *text == '-')
        *value = (struct value){.type = VALUE_REAL, .real = strtod(text, &end)};
    return (length && end == text + length) ||
           fail(error, "expected a number, not \"%.40s\"", text);
}

static bool take_bound(struct text_list *labels, double *bound, struct error *error)
{
    VECTOR_EACH (label, labels) {
        if (!text_starts_with(*label, "le=\""))
            continue;
        struct value value;
        bool ok = read_number(*label + strlen("le=\""), &value, error);
        *bound = value_as_double(&value);
        free(*label);
        memmove(label, label + 1,
                (size_t)(labels->items + --labels->count - label) * sizeof *label);
        return ok && (!isnan(*bound) || fail(error, "a bucket's bound is NaN"));
    }
    return fail(error, "a bucket has no le label");
}

static char *join_name(const char *name, size_t length, const struct text_list *labels)
{
    struct buffer text = {0};
    buffer_append(&text, name, length);
    VECTOR_EACH (label, labels)
        buffer_printf(&text, "%c%s", label == labels->items ? '{' : ',', *label);
    buffer_append_text(&text, labels->count ? "}" : "");
    return buffer_take(&text);
}

static int alphabetical(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct scraped_series *find_series(struct scrape *scrape, const char *name, size_t length,
                                          struct text_list *labels)
{
    OWNED char *written = join_name(name, length, labels);
    vector_sort(labels, alphabetical);
    OWNED char *key = join_name(name, length, labels);
    size_t index = name_table_intern(&scrape->keys, key);
    if (index == scrape->series.count)
        *vector_push(&scrape->series) =
            (struct scraped_series){copy_text(written), .value.real = NAN, .sum = NAN};
    return &scrape->series.items[index];
}

static bool store(struct parser *parser, const char *name, struct text_list *labels,
                  struct value value, struct error *error)
{
    size_t length = strlen(name);
    enum part part = classify(parser, name, &length);
    double bound = 0;
    if (part == PART_NONE)
        return true;
    if (part == PART_BUCKET && !take_bound(labels, &bound, error))
        return false;
    struct scraped_series *series = find_series(parser->scrape, name, length, labels);
    series->kind = part == PART_GAUGE     ? SCRAPED_GAUGE
                   : part == PART_COUNTER ? SCRAPED_COUNTER
                                          : SCRAPED_DISTRIBUTION;
    if (part == PART_SUM)
        series->sum = value_as_double(&value);
    if (part == PART_BUCKET)
        *vector_push(&series->buckets) = (struct scraped_bucket){bound, value_as_double(&value)};
    if (part == PART_BUCKET ? bound == INFINITY : part != PART_SUM)
        series->value = value;
    if (parser->scrape->series.count > MOST_METRICS)
        return fail(error, "more than the limit of %d series", MOST_METRICS);
    return parser->scrape->keys.longest <= MOST_NAME_BYTES ||
           fail(error, "a series' name is longer than the limit of %d bytes", MOST_NAME_BYTES);
}

static bool read_sample(struct parser *parser, const char *line, struct error *error)
{
    struct match match;
    if (!pattern_find(PATTERN("\\A(?!\\d)([\\w:]++)(?:[ \t]*+(\\{)|[ \t])"), SPAN_OF(line), &match))
        return fail(error, "expected a metric's name and value, not \"%.40s\"", line);
    struct span rest = span_between(span_end(match.groups[0]), line + strlen(line));
    struct value value;
    OWNED char *name = copy_bytes(line, match.groups[1].length);
    SCOPED(text_list) labels = {0};
    return (!match.groups[2].length || read_labels(&labels, &rest, error)) &&
           read_number(rest.start, &value, error) && store(parser, name, &labels, value, error);
}

static void read_comment(struct parser *parser, char *line)
{
    char *rest = NULL;
    const char *keyword = strtok_r(line + 1, BLANKS, &rest);
    const char *family = text_equals(keyword, "TYPE") ? strtok_r(NULL, BLANKS, &rest) : NULL;
    const char *type = family ? strtok_r(NULL, BLANKS, &rest) : NULL;
    if (type && name_table_intern(&parser->families, family) == parser->types.count)
        text_list_add(&parser->types, type);
}

static int by_bound(const void *left, const void *right)
{
    double a = ((const struct scraped_bucket *)left)->upper_bound;
    double b = ((const struct scraped_bucket *)right)->upper_bound;
    return (a > b) - (a < b);
}

bool prometheus_parse(const char *text, size_t length, const char *name, struct scrape *scrape,
                      struct error *error)
{
    struct parser parser = {.scrape = scrape};
    SCOPED(buffer) copy = {0};
    buffer_append(&copy, text, length);
    bool ok = text_decode(&copy, error) || fail_within(error, "%s", name);
    /* Help may hold a NUL, which would end the text early. */
    pattern_replace(PATTERN("\\x00"), &copy, "?");
    char *rest = copy.data;
    for (size_t number = 1; ok && rest; number++) {
        char *line = text_trim(strsep(&rest, "\n"));
        if (*line == '#')
            read_comment(&parser, line);
        else if (*line && !read_sample(&parser, line, error))
            ok = fail_within(error, "%s:%zu", name, number);
    }
    VECTOR_EACH (series, &scrape->series)
        vector_sort(&series->buckets, by_bound);
    name_table_free(&parser.families);
    text_list_free(&parser.types);
    return ok;
}

void scrape_free(struct scrape *scrape)
{
    VECTOR_EACH (series, &scrape->series) {
        free(series->name);
        vector_free(&series->buckets);
    }
    vector_free(&scrape->series);
    name_table_free(&scrape->keys);
}
