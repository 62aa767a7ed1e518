/* A format as a table: where a tool's output has each result, and where a result has each figure.
   A place is a pattern in text, and in JSON a pointer whose parts may hold a wildcard. */
#pragma once

#include "formats/core/import.h"
#include "formats/core/lines.h"

/* A row of these tables gives only the fields that it needs. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* What a place is looked for in. */
struct source {
    struct json_object *json; /* NULL for text */
    struct span text;
};

/* One thing that was found at a place. */
struct hit {
    struct span text; /* a pattern's first group, or a JSON value */
    struct span unit; /* a pattern's second group */
    const char *key;  /* of the JSON value, or what leads to a quantile's number */
    struct json_object *json;
};
struct hits VECTOR_OF(struct hit);

/* Appends every value that the pointer leads to, nulls too. */
void json_find_all(struct json_object *root, const char *pointer, struct hits *hits);
/* The first of them, or NULL. */
struct json_object *json_find(struct json_object *root, const char *pointer);

enum take {
    TAKE_FIRST,   /* unless an earlier row gave the metric */
    TAKE_SUMMARY, /* the main metric of a result that has no samples */
    TAKE_EXACT,   /* as TAKE_FIRST, for a figure that does not vary between runs */
    TAKE_EACH,    /* each hit is a sample */
    TAKE_SUM,     /* adds every hit to the metric */
    TAKE_LESS,    /* these two subtract from, or divide, what the row before gave */
    TAKE_OVER,
};

/* A table of these ends with an empty row. Every result must have the first row's metric. */
struct figure {
    const char *metric;   /* ".p" at its end takes the quantile from the key, or a first group */
    struct pattern place; /* with no source, the figure is 0 */
    const char *unit;     /* goes after any that the pattern finds */
    enum take take;
};

#define OPS "ops_per_second"
#define BYTES "bytes_per_second"
#define LATENCY "latency_seconds"
#define ERRORS "errors"

/* For patterns: the start of a line, a word that must be a number, and that with its unit. */
#define LINE "^\\h*+"
#define VALUE "\\h*+([^\\s(]++)"
#define AMOUNT "\\h*+(-?nan|[\\d.,]++)(\\S*+)"

/* A table of these ends with an empty row. */
struct setting {
    const char *name;
    struct pattern place;
};

struct reading {
    struct import import;
    struct recipe *recipe;
    struct json_object *document; /* that holds the result in hand */
    const char *fault;            /* the place in a text that an error speaks of */
};

struct recipe {
    const char *tool;         /* also names a result that has no name */
    struct pattern results;   /* JSON: each result; NULL for the document. Text: a line of each. */
    const char *name;         /* a pointer to the result's name */
    struct setting *settings; /* results that differ in one are never samples of each other */
    struct pattern failure;   /* text: a line that says that the run broke off */
    struct pattern ending;    /* text: a line that every whole result has */
    struct figure *figures;
    /* For JSON results that take more than the fields above; it ends in the calls below. */
    bool (*read)(struct reading *reading, const struct hit *result, struct error *error);
};

/* The `read` of a format that has a recipe. A JSON array is a list of documents. */
bool recipe_read(const struct input *input, struct record *record, struct error *error);

/* Its step for one document. */
bool recipe_read_json(struct reading *reading, struct json_object *document, struct error *error);

/* Adds one result to the cell of that name and qualifiers, which may be NULL. */
bool recipe_add(struct reading *reading, const char *name, const char *qualifiers,
                struct figure *figures, struct source source, struct error *error);
bool recipe_add_failure(struct reading *reading, const char *name, const char *qualifiers,
                        const char *reason, struct error *error);

/* A hit's number in base units. `unit` goes after the hit's own, and may be NULL. */
bool hit_value(const struct hit *hit, const char *unit, struct value *value, struct error *error);

/* The members of a struct format with a recipe. The sign is a place that only its tool has. */
#define RECIPE(format_name, sign_place, ...)                                                       \
    .name = (format_name), .sign = &(struct pattern){sign_place}, .read = recipe_read,             \
    .recipe = &(struct recipe)                                                                     \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define JSON_RECIPE(...) .is_json = true, .repeats_keys = true, RECIPE(__VA_ARGS__)
