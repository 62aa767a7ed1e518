/* Compares two contracts as their JSON, so that a new key is covered without a word here. */
#include "contract/difference.h"

#include "util/json_reader.h"

/* Cells and services become members, under their names. */
static void key_by_name(struct json_object *contract, const char *key)
{
    struct json_object *list = json_member(contract, key);
    struct json_object *named = must_have(json_object_new_object());
    for (size_t i = 0; i < json_item_count(list); i++) {
        struct json_object *item = json_item(list, i);
        struct json_object *id = json_member(item, json_member(item, "id") ? "id" : "name");
        (void)json_object_object_add(named, json_object_get_string(id), json_object_get(item));
    }
    (void)json_object_object_add(contract, key, named);
}

static struct json_object *as_tree(const struct contract *contract)
{
    SCOPED(buffer) text = {0};
    struct error error;
    contract_to_json(contract, &text);
    struct json_object *tree = must_have(json_parse(buffer_text(&text), text.length, "", &error));
    key_by_name(tree, "cells");
    key_by_name(tree, "services");
    return tree;
}

static const char *shown(struct json_object *value)
{
    return json_object_is_type(value, json_type_string)
               ? json_object_get_string(value)
               : json_object_to_json_string_ext(value, JSON_C_TO_STRING_SPACED |
                                                           JSON_C_TO_STRING_NOSLASHESCAPE);
}

static void compare(const char *path, struct json_object *old, struct json_object *new,
                    struct text_list *notices);

static void compare_members(const char *path, struct json_object *old, struct json_object *new,
                            struct text_list *notices)
{
    for (int added = 0; added < 2; added++) {
        struct json_object *members = added ? new : old;
        if (!members)
            continue;
        json_object_object_foreach (members, key, value) {
            OWNED char *inner = format_text("%s%s%s", path, *path ? "." : "", key);
            if (!added)
                compare(inner, value, json_member(new, key), notices);
            else if (!json_member(old, key))
                compare(inner, NULL, value, notices);
        }
    }
}

static void compare(const char *path, struct json_object *old, struct json_object *new,
                    struct text_list *notices)
{
    if (json_object_equal(old, new))
        return;
    bool is_mapping = json_object_is_type(old ? old : new, json_type_object);
    bool is_budgets = text_equals(path, "budgets") || text_ends_with(path, ".budgets");
    if (is_mapping && ((old && new) || is_budgets || text_ends_with(path, ".expect")))
        compare_members(path, old, new, notices);
    else if (is_mapping)
        *vector_push(notices) = format_text(GATE_EDIT "%s is %s", path, old ? "removed" : "added");
    else if (old && new)
        *vector_push(notices) =
            format_text(GATE_EDIT "%s was %.200s, and is %.200s", path, shown(old), shown(new));
    else
        *vector_push(notices) = format_text(GATE_EDIT "%s: %.200s is %s", path,
                                            shown(old ? old : new), old ? "removed" : "added");
}

bool contract_note_differences(struct contract *own, const struct contract *reference)
{
    OWNED_JSON struct json_object *old = as_tree(reference);
    OWNED_JSON struct json_object *new = as_tree(own);
    /* Reports cut long lists short, so the budgets come first. */
    compare("budgets", json_member(old, "budgets"), json_member(new, "budgets"), &own->notices);
    json_object_object_del(old, "budgets");
    json_object_object_del(new, "budgets");
    compare("", old, new, &own->notices);
    bool marked = false;
    VECTOR_EACH (cell, &own->cells) {
        bool is_added = !json_member(json_member(old, "cells"), cell->id);
        cell->is_new |= is_added;
        marked |= is_added;
    }
    VECTOR_EACH (acceptance, &own->accept)
        VECTOR_EACH (earlier, &reference->accept)
            if (text_equals(earlier->pattern, acceptance->pattern))
                *vector_push(&own->notices) = format_text(
                    "the reference's contract accepts %s already, and so does every later change; "
                    "a Tare-Accept trailer would end with its own",
                    acceptance->pattern);
    return marked;
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) held = (a);                                                                  \
        (a) = (b);                                                                                 \
        (b) = held;                                                                                \
    } while (0)

/* The budgets that a new cell lists may be new too, so they become its own. */
static void detach(struct contract_cell *cell, const struct contract *contract)
{
    VECTOR_EACH (name, &cell->budgeted) {
        const struct budget *found = budgets_find(&contract->budgets, *name);
        if (found && !budgets_find(&cell->budgets, *name))
            (void)budgets_add_copy(&cell->budgets, *name, *found);
        VECTOR_EACH (budget, &contract->budgets)
            if (wildcard_matches(*name, budget->metric) &&
                !budgets_find(&cell->budgets, budget->metric))
                (void)budgets_add_copy(&cell->budgets, budget->metric, *budget);
    }
    text_list_free(&cell->budgeted);
}

void contract_defer(struct contract *own, struct contract *reference, bool moved)
{
    SCOPED(name_table) ids = {0};
    VECTOR_EACH (cell, &reference->cells)
        (void)name_table_intern(&ids, cell->id);
    bool adds_services = own->services.count > reference->services.count;
    VECTOR_EACH (cell, &own->cells) {
        if (moved || name_table_find(&ids, cell->id, strlen(cell->id)) != NAME_NOT_FOUND)
            continue;
        if (adds_services) {
            *vector_push(&own->notices) = format_text(
                "the new cell %s is not run, since it may need a new service", cell->id);
            continue;
        }
        detach(cell, own);
        struct contract_cell *added = vector_push(&reference->cells);
        SWAP(*added, *cell);
    }
    SWAP(own->notices, reference->notices);
    SWAP(own->sides[SIDE_REFERENCE].git, reference->sides[SIDE_REFERENCE].git);
    if (!moved)
        SWAP(own->sides[SIDE_CANDIDATE].build, reference->sides[SIDE_CANDIDATE].build);
    SWAP(*own, *reference);
}
