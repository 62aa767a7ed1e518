/* Writes strict JSON into a buffer. */
#include "base/json_writer.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"

static void append_quoted(struct buffer *out, const char *text)
{
    buffer_append_char(out, '"');
    while (*text) {
        size_t ascii = 0;
        while ((signed char)text[ascii] >= 0x20 && text[ascii] != '"' && text[ascii] != '\\')
            ascii++;
        buffer_append(out, text, ascii);
        text += ascii;
        size_t plain = 0;
        while ((unsigned char)text[plain] >= 0x20 && text[plain] != '"' && text[plain] != '\\')
            plain++;
        buffer_append_valid_utf8(out, text, plain);
        text += plain;
        if (!*text)
            break;
        if (*text == '\n')
            buffer_append_text(out, "\\n");
        else if (*text == '"' || *text == '\\')
            buffer_printf(out, "\\%c", *text);
        else
            buffer_printf(out, "\\u%04x", (unsigned)*text);
        text++;
    }
    buffer_append_char(out, '"');
}

static void break_line(struct json_writer *json)
{
    buffer_append_char(json->out, '\n');
    buffer_repeat(json->out, ' ', 2 * (size_t)json->depth);
}

static void begin_item(struct json_writer *json, const char *key)
{
    if (json->after_item)
        buffer_append_char(json->out, ',');
    if (json->depth > 0 && json->depth <= json->expand_depth)
        break_line(json);
    else if (json->after_item)
        buffer_append_char(json->out, ' ');
    if (key) {
        append_quoted(json->out, key);
        buffer_append_text(json->out, ": ");
    }
    json->after_item = true;
}

static void open_container(struct json_writer *json, const char *key, char bracket)
{
    begin_item(json, key);
    buffer_append_char(json->out, bracket);
    json->depth++;
    json->after_item = false;
}

static void close_container(struct json_writer *json, char bracket)
{
    bool expanded = json->after_item && json->depth <= json->expand_depth;
    json->depth--;
    if (expanded)
        break_line(json);
    buffer_append_char(json->out, bracket);
    json->after_item = true;
    if (json->depth == 0)
        buffer_append_char(json->out, '\n');
}

void json_begin_object(struct json_writer *json, const char *key)
{
    open_container(json, key, '{');
}

void json_end_object(struct json_writer *json)
{
    close_container(json, '}');
}

void json_begin_array(struct json_writer *json, const char *key)
{
    open_container(json, key, '[');
}

void json_end_array(struct json_writer *json)
{
    close_container(json, ']');
}

void json_write_raw(struct json_writer *json, const char *key, const char *text)
{
    begin_item(json, key);
    buffer_append_text(json->out, text);
}

void json_write_null(struct json_writer *json, const char *key)
{
    json_write_raw(json, key, "null");
}

void json_write_bool(struct json_writer *json, const char *key, bool value)
{
    json_write_raw(json, key, value ? "true" : "false");
}

void json_write_string(struct json_writer *json, const char *key, const char *value)
{
    begin_item(json, key);
    if (value)
        append_quoted(json->out, value);
    else
        buffer_append_text(json->out, "null");
}

void json_write_optional_string(struct json_writer *json, const char *key, const char *value)
{
    if (value)
        json_write_string(json, key, value);
}

void json_write_strings(struct json_writer *json, const char *key, char *const *values,
                        size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_write_string(json, NULL, values[i]);
    json_end_array(json);
}

void json_write_u64(struct json_writer *json, const char *key, uint64_t value)
{
    begin_item(json, key);
    buffer_append_u64(json->out, value);
}

void json_write_i64(struct json_writer *json, const char *key, int64_t value)
{
    begin_item(json, key);
    buffer_append_i64(json->out, value);
}

void json_write_double(struct json_writer *json, const char *key, double value)
{
    begin_item(json, key);
    if (isfinite(value))
        buffer_append_double(json->out, value);
    else
        buffer_append_text(json->out, "null");
}
