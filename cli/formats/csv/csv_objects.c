/* Reads a tool's own CSV, with each row as a JSON object. */
#include "formats/csv/csv_objects.h"

#include <ctype.h>

#include "formats/core/recipe.h"
#include "formats/csv/csv_number.h"
#include "formats/csv/csv_table.h"

/* The tool writes points, so commas are decimal only where a spreadsheet shows it. */
static unsigned decimal_mark(const struct csv_table *table)
{
    unsigned marks = 0;
    struct csv_number number;
    VECTOR_EACH (field, &table->fields)
        if (csv_number_parse(table->text.data + *field, &number) &&
            number.marks != (MARK_POINT | MARK_COMMA))
            marks |= number.marks;
    return marks == MARK_COMMA ? MARK_COMMA : MARK_POINT;
}

static struct json_object *object_of(const struct csv_table *table, const struct csv_row *row,
                                     unsigned mark)
{
    const struct csv_row *header = &table->rows.items[table->header];
    struct json_object *object = must_have(json_object_new_object());
    for (size_t i = 0; i < header->count; i++) {
        OWNED char *heading = copy_text(csv_field(table, header, i));
        OWNED char *written = copy_text(csv_field(table, row, i));
        char *key = text_trim(heading);
        const char *field = text_trim(written);
        for (char *at = key; *at; at++)
            *at = (char)(*at == ' ' ? '_' : tolower((unsigned char)*at));
        struct csv_number number;
        if (csv_number_parse(field, &number) && !number.unit && (number.marks & mark)) {
            csv_number_settle(&number, mark);
            field = number.text;
        }
        struct json_object *value =
            csv_is_absent(field) && (!*field || !isalpha((unsigned char)*field))
                ? NULL
                : must_have(json_object_new_string(field));
        if (json_object_object_add(object, key, value) != 0)
            out_of_memory();
    }
    return object;
}

bool csv_read_objects(const struct input *input, const char *const *headings, struct record *record,
                      struct error *error)
{
    SCOPED(csv_table) table = {.headings = headings};
    struct recipe *recipe = input->format->recipe;
    struct reading reading = {import_begin(record, recipe->tool), recipe};
    bool ok = csv_table_read(input, &table, error);
    if (ok)
        csv_table_drop_totals(input, &table, &reading.import);
    unsigned mark = decimal_mark(&table);
    for (size_t i = table.header + 1; ok && i < table.rows.count; i++) {
        OWNED_JSON struct json_object *row = object_of(&table, &table.rows.items[i], mark);
        ok = recipe_read_json(&reading, row, error) ||
             fail_within(error, "%s:%zu", input->name, table.rows.items[i].line);
    }
    return import_end(&reading.import, ok, input->name, error);
}
