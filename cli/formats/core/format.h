/* What a format of results is: one file that defines a struct format, and one row of the
   table in formats/table.c. */
#pragma once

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
    const struct format *format; /* that it is read as */
    const char *by; /* the columns of a CSV file that tell benchmarks apart, or "none"; else NULL */
};

/* The number of the line that `at` lies in. */
size_t input_line(const struct input *input, const char *at);

/* How a CSV file that tare wrote starts. Its names are read back just as they are. */
#define CSV_OWN_COLUMNS "cell,side,round,order"

/* Readers fill an empty record. Any call may be NULL. */
struct format {
    const char *name;
    bool is_json;
    bool repeats_keys; /* so its JSON is read by json_parse_repeats */
    bool reads_parts;  /* its reader follows an input's `parts` */
    /* Reads the whole text in less memory than its tree takes, or else leaves the record empty. */
    bool (*read_without_tree)(const char *text, size_t length, struct record *record);
    const char *extension; /* whose message says what is wrong with a file that shows no format */
    /* Whether the input is meant as this format, even if it then proves faulty. */
    bool (*detect)(const struct input *input);
    /* A pattern or JSON pointer that only its results have. It stands in for `detect`, and finds
       results in a text that is read as another format. */
    struct pattern *sign;
    struct recipe *recipe; /* see recipe.h; such a format also reads several documents */
    /* A text format's messages start "NAME:LINE". The caller puts the name before a JSON
       format's, so those start with the path to the member. */
    bool (*read)(const struct input *input, struct record *record, struct error *error);
    bool (*detect_folder)(const char *path);
    bool (*read_folder)(const char *path, struct record *record, struct error *error);
    /* Warns on standard error of what the format has no place for. */
    bool (*write)(const struct record *record, struct buffer *out, struct error *error);
    /* The same to standard output, for a format that can be far larger than the record. */
    bool (*print)(const struct record *record, struct error *error);
};
