/* Writes a struct as JSON, by its table of members. The tables bound the recursion. */
#include "snapshot/shape.h"

// NOLINTBEGIN(misc-no-recursion)
static void write_members(struct json_writer *json, const struct member *member, const void *owner,
                          enum member_presence presence)
{
    for (; member->size; member++) {
        struct member within = *member;
        within.presence = presence > member->presence ? presence : member->presence;
        member_write(json, &within, owner);
    }
}

static void write_object(struct json_writer *json, const char *key, const struct member *member,
                         const void *object)
{
    json_begin_object(json, key);
    write_members(json, member->members, object,
                  member->type == MEMBER_LIST ? MEMBER_REQUIRED : member->presence);
    json_end_object(json);
}

static void write_number(struct json_writer *json, const struct member *member, const char *owner)
{
    const void *field = owner + member->offset;
    uint64_t value = member->size == 8 ? *(const uint64_t *)field : *(const uint32_t *)field;
    if ((member->presence == MEMBER_UNLESS_ZERO && !value) ||
        (member->presence == MEMBER_IF_FLAGGED && !owner[member->other_offset]))
        return;
    if (member->type == MEMBER_CHOICE)
        json_write_string(json, member->key, value < member->limit ? member->names[value] : NULL);
    else
        json_write_u64(json, member->key, value);
}

void member_write(struct json_writer *json, const struct member *member, const void *owner)
{
    const void *field = (const char *)owner + member->offset;
    if (member->type == MEMBER_REAL) {
        json_write_double(json, member->key, *(const double *)field);
    } else if (member->type == MEMBER_TEXT) {
        json_write_string(json, member->key, *(const char *const *)field);
    } else if (member->type == MEMBER_OBJECT && !member->key) {
        write_members(json, member->members, field, member->presence);
    } else if (member->type == MEMBER_OBJECT) {
        write_object(json, member->key, member, field);
    } else if (member->type == MEMBER_EACH) {
        for (size_t i = 0; i < member->limit; i++)
            write_object(json, member->names[i], member, (const char *)field + i * member->size);
    } else if (member->type == MEMBER_LIST) {
        const char *items;
        memcpy((void *)&items, field, sizeof items);
        json->expand_depth += member->extra_depth;
        json_begin_array(json, member->key);
        for (size_t i = 0; i < *(const size_t *)((const char *)owner + member->other_offset); i++)
            write_object(json, NULL, member, items + i * member->size);
        json_end_array(json);
        json->expand_depth -= member->extra_depth;
    } else {
        write_number(json, member, owner);
    }
}
// NOLINTEND(misc-no-recursion)
