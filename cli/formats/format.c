/* The table of formats. Each is defined in the file of its name. */
#include "formats/format.h"

#include <strings.h>

extern const struct format tare_format;
extern const struct format krabka_format;

const struct format *const formats[] = {
    &tare_format,
    &krabka_format,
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
