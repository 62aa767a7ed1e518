/* The table of formats. Each is defined in the file of its name. */
#include "formats/format.h"

#include <strings.h>

extern const struct format tare_format;
extern const struct format krabka_format;
extern const struct format hyperfine_format;
extern const struct format google_benchmark_format;
extern const struct format jmh_format;
extern const struct format pytest_benchmark_format;
extern const struct format meguri_format;
extern const struct format go_json_format;
extern const struct format go_format;
extern const struct format criterion_format;
extern const struct format cargo_format;
extern const struct format csv_format;

const struct format *const formats[] = {
    &tare_format,
    &krabka_format,
    &hyperfine_format,
    &google_benchmark_format,
    &jmh_format,
    &pytest_benchmark_format,
    &meguri_format,
    &go_json_format,
    &go_format,
    &criterion_format,
    &cargo_format,
    &csv_format, /* last, since a log's lines can look like a table */
    NULL,
};

static bool serves(const struct format *format, enum format_use use)
{
    return use == FORMAT_WRITE ? format->write != NULL : format->read || format->read_folder;
}

char *format_list_names(enum format_use use)
{
    struct buffer names = {0};
    for (const struct format *const *format = formats; *format; format++)
        if (serves(*format, use))
            buffer_printf(&names, "%s%s", names.length ? ", " : "", (*format)->name);
    return buffer_take(&names);
}

const struct format *format_find(const char *name, enum format_use use, struct error *error)
{
    for (const struct format *const *format = formats; *format; format++)
        if (serves(*format, use) && strcasecmp(name, (*format)->name) == 0)
            return *format;
    char *names = format_list_names(use);
    error_set(error, "\"%s\" is no format that tare %s; choose from %s", name,
              use == FORMAT_WRITE ? "writes" : "reads", names);
    free(names);
    return NULL;
}
