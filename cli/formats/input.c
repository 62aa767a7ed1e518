/* Opens whatever a user names as a record: finds its format, and hands it
   to that format's reader. */
#include "formats/input.h"

#include "formats/core/log_text.h"
#include "formats/table.h"
#include "util/file.h"

/* Leaves `*format` NULL where the content is to decide. */
static bool choose_format(const char *name, const struct format **format, struct error *error)
{
    *format = NULL;
    return !name || text_equals(name, "auto") || (*format = format_find(name, FORMAT_READ, error));
}

bool input_check_format(const char *format, struct error *error)
{
    const struct format *chosen;
    return choose_format(format, &chosen, error);
}

static const struct format *detect_format(const struct input *input)
{
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->is_json == (input->document != NULL) && (*format)->detect &&
            (*format)->detect(input))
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
        {"\nPASS\n", "run go test with -bench ."},
    };
    for (size_t i = 0; i < COUNT_OF(displays); i++)
        if (strstr(input->text, displays[i].sign))
            return fail(error, "%s: found no results in this text; %s", input->name,
                        displays[i].advice);
    return fail_unknown(input->name, "text", error);
}

static bool read_as(const struct format *format, const struct input *input, struct record *record,
                    struct error *error)
{
    if (!format->read)
        return fail(error, "%s: the %s format is a folder", input->name, format->name);
    return format->read(input, record, error) ||
           (format->is_json && fail_within(error, "%s", input->name));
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

/* Reads the one document of a JSON format that lies among other lines. */
static bool read_json_in_log(const struct input *input, const struct format *wanted,
                             struct record *record, struct error *error)
{
    bool found = false;
    struct span broken = {0};
    for (struct span json, rest = {input->text, input->length}; log_text_take_json(&rest, &json);) {
        OWNED_JSON struct json_object *document =
            json_parse(json.start, json.length, input->name, error);
        if (!document && json.length > broken.length)
            broken = json;
        struct input part = {input->name, input->text, input->length, .document = document};
        const struct format *format = document ? detect_format(&part) : NULL;
        if (!format || (wanted && format != wanted))
            continue;
        if (found)
            return fail(error, "%s holds several JSON results; save each in its own file",
                        input->name);
        if (!read_as(format, &part, record, error))
            return false;
        found = true;
    }
    /* A document that was cut short may have held more results. */
    if (broken.length && (!found || !*span_end(broken)))
        return fail_broken_json(input, broken, error);
    return found || fail_no_results(input, error);
}

static bool read_input(struct input *input, const struct format *format, struct record *record,
                       struct error *error)
{
    if (format && !format->is_json)
        return read_as(format, input, record, error);
    for (const struct format *const *row = formats; *row; row++)
        if ((!format || format == *row) && (*row)->read_without_tree &&
            (*row)->read_without_tree(input->text, input->length, record))
            return true;
    struct error as_json;
    bool is_json = log_text_starts_as_json(input->text);
    OWNED_JSON struct json_object *document =
        is_json ? json_parse(input->text, input->length, input->name, &as_json) : NULL;
    input->document = document;
    const struct format *chosen = format ? format : detect_format(input);
    if (document)
        return chosen ? read_as(chosen, input, record, error)
                      : fail_unknown(input->name, "JSON", error);
    for (const struct format *const *row = formats; !chosen && !is_json && *row; row++)
        if ((*row)->extension && text_ends_with(input->name, (*row)->extension))
            chosen = *row;
    if (chosen && !chosen->is_json)
        return read_as(chosen, input, record, error);
    if (read_json_in_log(input, format, record, error))
        return true;
    if (is_json && !record->trials.count && !record->provenance.tool)
        *error = as_json;
    return false;
}

static bool check_whole(const struct record *record, const char *name, struct error *error)
{
    return (record_check_limits(record, error) && record_check_fields(record, error)) ||
           fail_within(error, "%s", name);
}

static bool read_text(struct buffer *text, const char *name, const struct format *format,
                      struct record *record, struct error *error)
{
    if (!log_text_prepare(text, error))
        return fail_within(error, "%s", name);
    struct input input = {.name = name, .text = buffer_text(text), .length = text->length};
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
        format = detect_format(&input);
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
           read_text(&text, file_display_name(path), chosen, record, error);
}

bool input_parse_record(const char *bytes, size_t length, const char *name, const char *format,
                        struct record *record, struct error *error)
{
    const struct format *chosen;
    SCOPED(buffer) text = {0};
    buffer_append(&text, bytes, length);
    return choose_format(format, &chosen, error) && read_text(&text, name, chosen, record, error);
}
