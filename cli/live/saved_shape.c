/* Reads the members that lib/snapshot/shape.c writes. The tables bound the recursion. */
#include "live/saved.h"

// NOLINTBEGIN(misc-no-recursion)
static bool read_members(struct snapshot_process *process, struct json_object *object,
                         const struct member *parent, void *owner, struct error *error)
{
    for (const struct member *member = parent->members; member->size; member++) {
        struct member within = *member;
        if (parent->type != MEMBER_LIST && parent->presence > member->presence)
            within.presence = parent->presence;
        if (!member_read(process, object, &within, owner, error))
            return false;
    }
    return true;
}

static bool read_number(struct json_object *object, const struct member *member, char *owner,
                        struct error *error)
{
    uint64_t value = 0;
    const char *name = NULL;
    if (member->type == MEMBER_CHOICE ? !json_get_text(object, member->key, OPTIONAL, &name, error)
                                      : !json_get_u64(object, member->key, OPTIONAL, &value, error))
        return false;
    if (name && member->add_name)
        value = member->add_name(name);
    while (name && value < member->limit && !text_equals(member->names[value], name))
        value++;
    if (name && value == member->limit)
        return fail(error, "unknown %s \"%.60s\"", member->key, name);
    if (member->limit && value >= member->limit)
        return fail(error, "\"%s\" must be at most %zu", member->key, member->limit - 1);
    if (member->presence == MEMBER_IF_FLAGGED)
        owner[member->other_offset] = (char)(json_member(object, member->key) != NULL);
    memcpy(owner + member->offset,
           member->size == 8 ? (void *)&value : &(uint32_t){(uint32_t)value}, member->size);
    return true;
}

static bool read_list(struct snapshot_process *process, struct json_object *array,
                      const struct member *member, char *owner, struct error *error)
{
    size_t count = json_item_count(array);
    if (member->limit && count > member->limit)
        return fail(error, "\"%s\" must have at most %zu items", member->key, member->limit);
    char *items = must_have(process_allocate(process, count * member->size));
    memcpy(owner + member->offset, (void *)&items, sizeof items);
    memcpy(owner + member->other_offset, &count, sizeof count);
    for (size_t i = 0; i < count; i++)
        if (!read_members(process, json_object_array_get_idx(array, i), member,
                          items + i * member->size, error))
            return fail_within(error, "%s[%zu]", member->key, i);
    return true;
}

bool member_read(struct snapshot_process *process, struct json_object *object,
                 const struct member *member, void *owner, struct error *error)
{
    char *field = (char *)owner + member->offset;
    bool is_required = member->presence == MEMBER_REQUIRED;
    struct json_object *found = NULL;
    const char *text = "";
    if (member->key && is_required && !json_member(object, member->key))
        return fail(error, "expected \"%s\"", member->key);
    switch (member->type) {
    case MEMBER_REAL:
        return true;
    case MEMBER_TEXT:
        if (!json_get_text(object, member->key, OPTIONAL, &text, error))
            return false;
        *(const char **)field = must_have(process_copy(process, text, strlen(text) + 1));
        return *text || !is_required || fail(error, "\"%s\" is empty", member->key);
    case MEMBER_OBJECT:
        if (!member->key)
            return read_members(process, object, member, field, error);
        return json_get(object, member->key, json_type_object, OPTIONAL, &found, error) &&
               (read_members(process, found, member, field, error) ||
                fail_within(error, "%s", member->key));
    case MEMBER_EACH:
        for (size_t i = 0; i < member->limit; i++) {
            struct member one = {member->names[i], i * member->size, OBJECT_OF(member->members)};
            if (!member_read(process, object, &one, field, error))
                return false;
        }
        return true;
    case MEMBER_LIST:
        return json_get(object, member->key, json_type_array, OPTIONAL, &found, error) &&
               read_list(process, found, member, owner, error);
    default:
        return read_number(object, member, owner, error);
    }
}
// NOLINTEND(misc-no-recursion)
