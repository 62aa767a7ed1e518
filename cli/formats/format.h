/* The formats that results are read from and written in. A format is one file that
   defines a struct format, and one row of the table in format.c. */
#ifndef TARE_FORMATS_FORMAT_H
#define TARE_FORMATS_FORMAT_H

#include "record/record.h"
#include "util/json_reader.h"

/* What a reader is given: UTF-8 with LF line ends and a final NUL, free of a log's colour
   codes and timestamps. Its lines are numbered as in the file. */
struct input {
    const char *name; /* for messages */
    const char *text;
    size_t length;
    struct json_object *document; /* for a JSON format; else NULL */
    struct text_parts *parts; /* gives the rest, where `text` is only the first part; else NULL */
};

/* Readers fill an empty record. Any call may be NULL. */
struct format {
    const char *name;
    bool is_json;
    bool reads_parts; /* its reader follows an input's `parts` */
    /* Whether the input is meant as this format, even if it then proves faulty. */
    bool (*detect)(const struct input *input);
    /* A text format's messages start "NAME:LINE". The caller puts the name before a JSON
       format's, so those start with the path to the member. */
    bool (*read)(const struct input *input, struct record *record, struct error *error);
    bool (*detect_folder)(const char *path);
    bool (*read_folder)(const char *path, struct record *record, struct error *error);
    /* Warns on standard error of what the format has no place for. */
    bool (*write)(const struct record *record, struct buffer *out, struct error *error);
};

/* In the order that they are tried; NULL ends the list. */
extern const struct format *const formats[];

enum format_use { FORMAT_READ, FORMAT_WRITE };

/* NULL, with an error that lists the formats that serve that use. */
const struct format *format_find(const char *name, enum format_use use, struct error *error);

/* "tare, hyperfine, …"; the caller frees it. */
char *format_list_names(enum format_use use);

#endif
