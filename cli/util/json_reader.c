/* Typed access to the members of parsed JSON. */
#include "util/json_reader.h"

#include <inttypes.h>
#include <math.h>

#include "base/json_writer.h"

bool json_is_number(struct json_object *value)
{
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

bool json_check_keys(struct json_object *object, const char *const *known, struct error *error)
{
    if (!json_object_is_type(object, json_type_object))
        return fail(error, "expected an object");
    json_object_object_foreach (object, key, value) {
        (void)value;
        if (text_find(known, key) != NAME_NOT_FOUND)
            continue;
        struct suggestion suggestion = {.typed = key};
        for (; *known; known++)
            suggestion_offer(&suggestion, *known);
        return fail(error, "unknown key \"%s\"%s", key, suggestion_hint(&suggestion).text);
    }
    return true;
}

bool json_check_version(struct json_object *document, uint64_t newest, struct error *error)
{
    uint64_t version = 0;
    if (!json_get_u64(document, "format_version", REQUIRED, &version, error))
        return false;
    if (version > newest)
        return fail(error,
                    "format_version %" PRIu64 " is newer than this tare reads (%" PRIu64
                    "); upgrade tare",
                    version, newest);
    return version > 0 || fail(error, "format_version must be at least 1");
}

bool json_get(struct json_object *object, const char *key, enum json_type type,
              enum presence presence, struct json_object **out, struct error *error)
{
    static const char *const wanted[] = {
        [json_type_boolean] = "true or false", [json_type_double] = "a number",
        [json_type_int] = "a whole number",    [json_type_object] = "an object",
        [json_type_array] = "an array",        [json_type_string] = "a string",
    };
    struct json_object *member = json_member(object, key);
    if (!member)
        return presence == OPTIONAL || fail(error, "\"%s\" is missing", key);
    if (type == json_type_double ? !json_is_number(member) : !json_object_is_type(member, type))
        return fail(error, "\"%s\" must be %s", key, wanted[type]);
    *out = member;
    return true;
}

bool json_get_text(struct json_object *object, const char *key, enum presence presence,
                   const char **out, struct error *error)
{
    struct json_object *member = NULL;
    bool ok = json_get(object, key, json_type_string, presence, &member, error);
    if (member)
        *out = json_object_get_string(member);
    return ok;
}

bool json_copy_text(struct json_object *object, const char *key, enum presence presence, char **out,
                    struct error *error)
{
    const char *text = NULL;
    bool ok = json_get_text(object, key, presence, &text, error);
    if (text)
        replace_text(out, text);
    return ok;
}

bool json_get_u64(struct json_object *object, const char *key, enum presence presence,
                  uint64_t *out, struct error *error)
{
    struct json_object *member = json_member(object, key);
    /* Some programs write every number with a point. */
    double real =
        json_object_is_type(member, json_type_double) ? json_object_get_double(member) : NAN;
    if (real >= 0 && real < 0x1p53 && real == floor(real)) {
        *out = (uint64_t)real;
        return true;
    }
    if (!json_get(object, key, json_type_int, presence, &member, error))
        return false;
    if (member && json_object_get_int64(member) < 0)
        return fail(error, "\"%s\" must not be negative", key);
    if (member)
        *out = json_object_get_uint64(member);
    return true;
}

bool json_get_double(struct json_object *object, const char *key, enum presence presence,
                     double *out, struct error *error)
{
    struct json_object *member = NULL;
    if (!json_get(object, key, json_type_double, presence, &member, error))
        return false;
    if (member && !isfinite(json_object_get_double(member)))
        return fail(error, "\"%s\" must be a finite number", key);
    if (member)
        *out = json_object_get_double(member);
    return true;
}

bool json_get_bool(struct json_object *object, const char *key, enum presence presence, bool *out,
                   struct error *error)
{
    struct json_object *member = NULL;
    bool ok = json_get(object, key, json_type_boolean, presence, &member, error);
    if (member)
        *out = json_object_get_boolean(member);
    return ok;
}

bool json_get_choice(struct json_object *object, const char *key, enum presence presence,
                     const char *const *choices, unsigned *out, struct error *error)
{
    const char *text = NULL;
    return json_get_text(object, key, presence, &text, error) &&
           (!text || text_choose(text, choices, out, error) || fail_within(error, "\"%s\"", key));
}

bool json_get_pairs(struct json_object *object, const char *key, struct text_pairs *out,
                    struct error *error)
{
    struct json_object *pairs = NULL;
    if (!json_get(object, key, json_type_object, OPTIONAL, &pairs, error))
        return false;
    if (!pairs)
        return true;
    json_object_object_foreach (pairs, name, value) {
        if (!value || json_object_is_type(value, json_type_object) ||
            json_object_is_type(value, json_type_array))
            return fail(error, "\"%s\" in \"%s\" must be a string", name, key);
        /* Keys are distinct already, so an empty list needs no search. */
        *vector_push(out) =
            (struct text_pair){copy_text(name), copy_text(json_object_get_string(value))};
    }
    return true;
}

bool json_get_texts(struct json_object *object, const char *key, struct text_list *out,
                    struct error *error)
{
    struct json_object *texts = NULL;
    if (!json_get(object, key, json_type_array, OPTIONAL, &texts, error))
        return false;
    for (size_t i = 0; texts && i < json_object_array_length(texts); i++) {
        struct json_object *text = json_object_array_get_idx(texts, i);
        if (!json_object_is_type(text, json_type_string))
            return fail(error, "\"%s\" must be strings", key);
        text_list_add(out, json_object_get_string(text));
    }
    return true;
}

/* json-c's own writer would pass on a bare NaN and invalid UTF-8. */
static void write_value(struct json_writer *json, const char *key, struct json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        json_begin_object(json, key);
        json_object_object_foreach (value, name, member)
            write_value(json, name, member);
        json_end_object(json);
    } else if (json_object_is_type(value, json_type_array)) {
        json_begin_array(json, key);
        for (size_t i = 0; i < json_object_array_length(value); i++)
            write_value(json, NULL, json_object_array_get_idx(value, i));
        json_end_array(json);
    } else if (json_object_is_type(value, json_type_string)) {
        json_write_string(json, key, json_object_get_string(value));
    } else if (json_object_is_type(value, json_type_double)) {
        json_write_double(json, key, json_object_get_double(value));
    } else {
        json_write_raw(json, key, json_object_to_json_string(value));
    }
}

char *json_to_text(struct json_object *value)
{
    struct buffer text = {0};
    write_value(&(struct json_writer){.out = &text, .depth = 1}, NULL, value);
    return buffer_take(&text);
}
