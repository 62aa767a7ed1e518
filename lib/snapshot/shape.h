/* A struct's shape in JSON, as a table of its members. The library writes by it, and the tool
   reads a saved snapshot back by the same table. */
#pragma once

#include "base/json_writer.h"

enum member_type {
    MEMBER_FIGURE, /* a whole number of 4 or 8 bytes, below `limit` unless that is 0 */
    MEMBER_CHOICE, /* the same, written as one of `limit` names; a name of NULL is null */
    MEMBER_REAL,   /* a double that follows from the rest, and is not read back */
    MEMBER_TEXT,
    MEMBER_OBJECT, /* with no key, its members stand among its parent's */
    MEMBER_EACH,   /* an array of `limit` structs, each an object under its own name */
    MEMBER_LIST,   /* a pointer to structs, and their count; at most `limit` unless that is 0 */
};

/* An object's holds for its members too; a list's does not. */
enum member_presence {
    MEMBER_REQUIRED, /* since a missing figure would read as a measured 0 */
    MEMBER_OPTIONAL, /* always written, but a file may lack it */
    MEMBER_UNLESS_ZERO,
    MEMBER_IF_FLAGGED, /* by the bool at `other_offset` */
};

/* A table ends with {0}. */
struct member {
    const char *key;
    size_t offset, size; /* for MEMBER_EACH and MEMBER_LIST, the size of one struct */
    enum member_type type;
    enum member_presence presence;
    const struct member *members;
    const char *const *names;
    size_t (*add_name)(
        const char *name); /* where a choice's names can grow: its index, or `limit` */
    size_t limit;
    size_t other_offset;  /* of a list's count, or of a flag */
    unsigned extra_depth; /* of a list: levels within it that get lines of their own */
};

#define MEMBER_AT(owner, field)                                                                    \
    .offset = offsetof(owner, field), .size = sizeof(((owner *)0)->field)
#define MEMBER(owner, field) .key = #field, MEMBER_AT(owner, field)
#define OBJECT_OF(table) .type = MEMBER_OBJECT, .members = table
#define EACH_OF(owner, field, keys, table)                                                         \
    .offset = offsetof(owner, field), .size = sizeof(*((owner *)0)->field), .type = MEMBER_EACH,   \
    .members = table, .names = keys, .limit = sizeof(keys) / sizeof *(keys)
#define LIST_OF(owner, field, count, table)                                                        \
    .offset = offsetof(owner, field), .size = sizeof(*((owner *)0)->field), .type = MEMBER_LIST,   \
    .members = table, .other_offset = offsetof(owner, count), .presence = MEMBER_OPTIONAL

/* Writes one member of the struct at `owner`. */
void member_write(struct json_writer *json, const struct member *member, const void *owner);
