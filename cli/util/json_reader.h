/* Reads JSON through json-c, closing the gaps where it would misread in
   silence: repeated keys, integers past 64 bits, and text after the end. */
#pragma once

#include <json-c/json.h>
#include <stdint.h>

#include "util/pattern.h"
#include "util/text.h"

/* A local document that is released when its scope ends. */
#define OWNED_JSON __attribute__((cleanup(json_release)))
static inline void json_release(struct json_object **document)
{
    json_object_put(*document);
}

/* The document, to be released with json_object_put, or NULL with a message
   that starts "NAME:LINE:COLUMN". Bare NaN and Infinity are read as doubles, printf's nan and
   inf as NaN, and bytes that are not UTF-8 as U+FFFD. */
struct json_object *json_parse(const char *text, size_t length, const char *name,
                               struct error *error);

/* The same for a tool that repeats keys: a repeat is read as the key "user.KEY". */
struct json_object *json_parse_repeats(const char *text, size_t length, const char *name,
                                       struct error *error);

struct json_spans VECTOR_OF(struct span);

/* For a document too large to hold as a tree: finds the items of the array that is its member
   `key`, and gives the rest in `others`. It checks nothing, so each part still needs json_parse.
   False if there is no such array. */
bool json_split_array(const char *text, size_t length, const char *key, struct buffer *others,
                      struct json_spans *items);

/* NULL if `object` is no object, or the member is missing or null. */
#define json_member json_object_object_get

bool json_is_number(struct json_object *value);

/* 0 for anything but an array. */
static inline size_t json_item_count(struct json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* NULL past the end, or for anything but an array. */
static inline struct json_object *json_item(struct json_object *array, size_t index)
{
    return index < json_item_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

/* Refuses anything but an object whose keys are all in the NULL-ended list. */
bool json_check_keys(struct json_object *object, const char *const *known, struct error *error);
#define JSON_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Refuses a document whose "format_version" is missing, or newer than `newest`. */
bool json_check_version(struct json_object *document, uint64_t newest, struct error *error);

/* Each getter checks the member's type and names its key on failure. An optional
   member that is missing or null leaves `*out` as it is. */
enum presence { OPTIONAL, REQUIRED };
bool json_get(struct json_object *object, const char *key, enum json_type type,
              enum presence presence, struct json_object **out, struct error *error);
/* The text belongs to the document. */
bool json_get_text(struct json_object *object, const char *key, enum presence presence,
                   const char **out, struct error *error);
/* Replaces `*out` with a copy, which the caller frees. */
bool json_copy_text(struct json_object *object, const char *key, enum presence presence, char **out,
                    struct error *error);
bool json_get_u64(struct json_object *object, const char *key, enum presence presence,
                  uint64_t *out, struct error *error);
/* A finite number. */
bool json_get_double(struct json_object *object, const char *key, enum presence presence,
                     double *out, struct error *error);
bool json_get_bool(struct json_object *object, const char *key, enum presence presence, bool *out,
                   struct error *error);
/* Text from the NULL-ended `choices`, as its index. */
bool json_get_choice(struct json_object *object, const char *key, enum presence presence,
                     const char *const *choices, unsigned *out, struct error *error);
/* An optional object of texts; numbers and booleans in it are taken as text. */
bool json_get_pairs(struct json_object *object, const char *key, struct text_pairs *out,
                    struct error *error);

/* An optional array of strings. */
bool json_get_texts(struct json_object *object, const char *key, struct text_list *out,
                    struct error *error);

/* `value` as strict JSON on one line, for json_write_raw; the caller frees it. */
char *json_to_text(struct json_object *value);
