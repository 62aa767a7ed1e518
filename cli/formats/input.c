/* Opens whatever a user names as a record: finds its format, and hands it
   to that format's reader. */
#include "formats/input.h"

#include "formats/core/log_text.h"
#include "formats/core/recipe.h"
#include "formats/table.h"
#include "util/file.h"

char *input_format_with_columns(const char *format, const char *by)
{
    return by ? format_text("%s:%s", format ? format : "csv", by) : copy_text(format);
}

static const char *columns_of(const char *format)
{
    return format && strchr(format, ':') ? strchr(format, ':') + 1 : NULL;
}

/* Leaves `*format` NULL where the content is to decide. */
static bool choose_format(const char *text, const struct format **format, struct error *error)
{
    *format = NULL;
    if (!text || text_equals(text, "auto"))
        return true;
    OWNED char *name = copy_bytes(text, strcspn(text, ":"));
    if (columns_of(text) && strcasecmp(name, "csv") != 0)
        return fail(error, "only csv has columns that tell benchmarks apart, and not %s", name);
    return (*format = format_find(name, FORMAT_READ, error));
}

bool input_check_format(const char *format, struct error *error)
{
    const struct format *chosen;
    return choose_format(format, &chosen, error);
}

static bool shows(const struct format *format, const struct input *input)
{
    struct json_object *first = json_item(input->document, 0);
    if (format->is_json != (input->document != NULL))
        return false;
    if (format->detect)
        return format->detect(input);
    if (!format->sign || !format->is_json)
        return format->sign &&
               pattern_find(format->sign, (struct span){input->text, input->length}, NULL);
    OWNED struct hits hits = {0};
    json_find_all(first ? first : input->document, format->sign->source, &hits);
    return hits.count > 0;
}

/* Among the formats that have the name of `wanted`, unless that is NULL. */
static const struct format *detect_format(const struct input *input, const struct format *wanted)
{
    for (const struct format *const *format = formats; *format; format++)
        if ((!wanted || text_equals(wanted->name, (*format)->name)) && shows(*format, input))
            return *format;
    return NULL;
}

static bool fail_unknown(const char *name, const char *what, struct error *error)
{
    OWNED char *names = format_list_names(FORMAT_READ);
    return fail(error, "%s: found no results in this %s; tare reads %s", name, what, names);
}

/* Says how to get results from a tool whose output for people this is. */
static bool fail_no_results(const struct input *input, struct error *error)
{
    static const struct {
        const char *sign;
        const char *advice;
    } displays[] = {
        {"CPU   Iterations", "run Google Benchmark with --benchmark_format=json"},
        {"Time (mean ", "run hyperfine with --export-json FILE"},
        {"# JMH version", "run JMH with -rf json"},
        {"Name (time in ", "run pytest with --benchmark-json FILE"},
        {"Run status group ", "run fio with --output-format=json"},
        {" requests per second", "run redis-benchmark with --csv"},
        {"ALL STATS\n", "run memtier_benchmark with --json-out-file FILE"},
        {"Response time histogram:", "run oha with --output-format json"},
        {" t/s |", "run llama-bench with -o json"},
        {"BenchmarkDotNet", "run BenchmarkDotNet with --exporters json"},
        {"Mean +- std dev:", "run pyperf with -o FILE"},
        {" err% |", "render nanobench's results with templates::json()"},
        {"<BenchmarkResults ", "run Catch2 with its console reporter"},
        {"\"benchmark_exe\"", "run gungraun without --output-format=json"},
        {"\nPASS\n", "run go test with -bench ."},
    };
    for (size_t i = 0; i < COUNT_OF(displays); i++)
        if (strstr(input->text, displays[i].sign))
            return fail(error, "%s: found no results in this text; %s", input->name,
                        displays[i].advice);
    return fail_unknown(input->name, "text", error);
}

/* Another tool's results in the same text are never dropped without a word. */
static void warn_of_others(const struct input *input, struct record *record)
{
    const struct format *own = input->format;
    struct match match;
    for (const struct format *const *row = formats; *row; row++) {
        const struct format *other = *row;
        bool is_read =
            text_equals(other->name, own->name) || (other->read == own->read && !own->recipe);
        if (!is_read && !other->is_json && other->sign &&
            pattern_find(other->sign, (struct span){input->text, input->length}, &match))
            record_warn(record,
                        "%s:%zu has results of %s, which are left out because it is read as %s; "
                        "give each tool's output on its own",
                        input->name, input_line(input, match.groups[0].start), other->name,
                        own->name);
    }
}

static bool read_as(const struct format *format, const struct input *input, struct record *record,
                    struct error *error)
{
    struct input known = *input;
    known.format = format;
    if (!format->read)
        return fail(error, "%s: the %s format is a folder", input->name, format->name);
    if (!format->read(&known, record, error))
        return format->is_json && fail_within(error, "%s", input->name);
    return true;
}

/* Repeated keys are refused, but for the formats whose tools write them. */
static struct json_object *parse_document(const struct input *input, struct span json,
                                          struct error *error)
{
    struct json_object *document = json_parse(json.start, json.length, input->name, error);
    if (document || !strstr(error->message, "is repeated"))
        return document;
    struct input part = {
        .document = json_parse_repeats(json.start, json.length, input->name, &(struct error){""})};
    const struct format *format = part.document ? detect_format(&part, NULL) : NULL;
    if (format && format->repeats_keys)
        return part.document;
    json_object_put(part.document);
    return NULL;
}

/* Parses it after as many line breaks as lie before it, so that the error has its place. */
static bool fail_broken_json(const struct input *input, struct span json, struct error *error)
{
    SCOPED(buffer) placed = {0};
    for (const char *at = input->text; at < json.start; at++)
        buffer_append_char(&placed, *at == '\n' ? '\n' : ' ');
    buffer_append(&placed, json.start, json.length);
    json_object_put(json_parse(buffer_text(&placed), placed.length, input->name, error));
    return false;
}

/* The documents of one JSON format that lie among other lines. */
struct found_json {
    const struct format *format;
    struct json_object *documents; /* an array */
    struct span broken;            /* the longest that could not be parsed */
    const char *unknown;           /* the first of no format */
    const char *stray;             /* the first that has results of another format */
};

static bool find_json(const struct input *input, const struct format *wanted,
                      struct found_json *found, struct error *error)
{
    for (struct span json, rest = {input->text, input->length}; log_text_take_json(&rest, &json);) {
        OWNED_JSON struct json_object *document = parse_document(input, json, error);
        if (!document && json.length > found->broken.length)
            found->broken = json;
        struct input part = {input->name, input->text, input->length, .document = document};
        const struct format *format = document ? detect_format(&part, NULL) : NULL;
        if (document && !format && !found->unknown)
            found->unknown = json.start;
        if (format && wanted && format != wanted && !found->stray)
            found->stray = json.start;
        if (!format || (wanted && format != wanted))
            continue;
        if (found->format && (format != found->format || !format->recipe))
            return fail(error, "%s holds several JSON results; save each in its own file",
                        input->name);
        found->format = format;
        if (json_object_array_add(found->documents, json_object_get(document)) != 0)
            out_of_memory();
    }
    return true;
}

/* `as_json` is why the whole is no document, if it starts like one. */
static bool read_json_in_log(const struct input *input, const struct format *wanted,
                             const struct error *as_json, struct record *record,
                             struct error *error)
{
    OWNED_JSON struct json_object *documents = must_have(json_object_new_array());
    struct found_json found = {.documents = documents};
    if (!find_json(input, wanted, &found, error))
        return false;
    if (!found.format && as_json) {
        *error = *as_json;
        return false;
    }
    /* A document that was cut short may have held more results. */
    if (found.broken.length && (!found.format || found.format->recipe || !*span_end(found.broken)))
        return fail_broken_json(input, found.broken, error);
    if (!found.format)
        return fail_no_results(input, error);
    struct input part = *input;
    part.document = json_item_count(documents) > 1 ? documents : json_item(documents, 0);
    part.format = found.format;
    if (!read_as(found.format, &part, record, error))
        return false;
    /* In a log, JSON of no format is one more line of the log. */
    const char *left_out = found.stray ? found.stray : as_json ? found.unknown : NULL;
    if (left_out)
        record_warn(record, "%s:%zu has JSON that is no result of %s, and is left out", input->name,
                    input_line(input, left_out), found.format->name);
    return true;
}

static bool read_lines(const struct format *format, struct input *input, struct record *record,
                       struct error *error)
{
    if (!read_as(format, input, record, error))
        return false;
    input->format = format;
    if (!format->sign)
        return true;
    warn_of_others(input, record);
    OWNED_JSON struct json_object *documents = must_have(json_object_new_array());
    struct found_json found = {.documents = documents};
    if (find_json(input, format, &found, error) && found.stray)
        record_warn(record,
                    "%s:%zu has results as JSON, which are left out because it is read as %s",
                    input->name, input_line(input, found.stray), format->name);
    return true;
}

static bool read_input(struct input *input, const struct format *format, struct record *record,
                       struct error *error)
{
    if (format && !format->is_json)
        return read_lines(format, input, record, error);
    for (const struct format *const *row = formats; *row; row++)
        if ((!format || format == *row) && (*row)->read_without_tree &&
            (*row)->read_without_tree(input->text, input->length, record))
            return true;
    struct error as_json;
    bool is_json = log_text_starts_as_json(input->text);
    OWNED_JSON struct json_object *document =
        is_json ? parse_document(input, (struct span){input->text, input->length}, &as_json) : NULL;
    input->document = document;
    const struct format *chosen = format && document ? format : detect_format(input, format);
    if (document)
        return chosen ? read_as(chosen, input, record, error)
                      : fail_unknown(input->name, "JSON", error);
    for (const struct format *const *row = formats; !chosen && !format && !is_json && *row; row++)
        if ((*row)->extension && text_ends_with(input->name, (*row)->extension))
            chosen = *row;
    return chosen ? read_lines(chosen, input, record, error)
                  : read_json_in_log(input, format, is_json ? &as_json : NULL, record, error);
}

static bool check_whole(const struct record *record, const char *name, struct error *error)
{
    return (record_check_limits(record, error) && record_check_fields(record, error)) ||
           fail_within(error, "%s", name);
}

static bool read_text(struct buffer *text, const char *name, const struct format *format,
                      const char *by, struct record *record, struct error *error)
{
    if (!log_text_prepare(text, error))
        return fail_within(error, "%s", name);
    struct input input = {
        .name = name, .text = buffer_text(text), .length = text->length, .by = by};
    if (strspn(input.text, " \t\n") == input.length)
        return fail(error, "%s is empty", name);
    return read_input(&input, format, record, error) && check_whole(record, name, error);
}

/* Reads a large file by parts, if its first part shows a format that can. Gives whether it
   did, and then the outcome in `*ok`. */
static bool try_by_parts(const char *path, const struct format *format, struct record *record,
                         bool *ok, struct error *error)
{
    struct text_parts parts;
    if ((format && !format->reads_parts) || !text_parts_open(&parts, path))
        return false;
    bool readable = text_parts_next(&parts, error);
    struct input input = {path, buffer_text(&parts.text), parts.text.length, .parts = &parts};
    if (readable && !format && !log_text_starts_as_json(input.text))
        format = detect_format(&input, NULL);
    bool suits = readable && format && format->reads_parts;
    if (suits)
        *ok = format->read(&input, record, error) && check_whole(record, path, error);
    (void)fclose(parts.file);
    buffer_free(&parts.text);
    return suits;
}

static bool read_folder(const char *path, const struct format *format, struct record *record,
                        struct error *error)
{
    for (const struct format *const *row = formats; !format && *row; row++)
        if ((*row)->detect_folder && (*row)->detect_folder(path))
            format = *row;
    if (!format)
        return fail(error, "%s is a folder, but no run directory and no criterion folder", path);
    if (!format->read_folder)
        return fail(error, "%s is a folder, but the %s format is a file", path, format->name);
    return format->read_folder(path, record, error) && check_whole(record, path, error);
}

bool input_read_record(const char *path, const char *format, struct record *record,
                       struct error *error)
{
    const struct format *chosen;
    if (!choose_format(format, &chosen, error))
        return false;
    if (!text_equals(path, "-") && is_directory(path))
        return read_folder(path, chosen, record, error);
    bool ok;
    if (!text_equals(path, "-") && try_by_parts(path, chosen, record, &ok, error))
        return ok;
    SCOPED(buffer) text = {0};
    return file_read(path, MOST_FILE_BYTES, &text, error) &&
           read_text(&text, file_display_name(path), chosen, columns_of(format), record, error);
}

bool input_parse_record(const char *bytes, size_t length, const char *name, const char *format,
                        struct record *record, struct error *error)
{
    const struct format *chosen;
    SCOPED(buffer) text = {0};
    buffer_append(&text, bytes, length);
    return choose_format(format, &chosen, error) &&
           read_text(&text, name, chosen, columns_of(format), record, error);
}
