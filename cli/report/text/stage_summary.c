/* The stages of one cell of a record, as `tare run` prints them. */
#include "report/text/text.h"

#include "judge/cell_samples.h"
#include "probes/stage/stage_text.h"

enum { MOST_STAGES_SHOWN = 40 };

struct stages_seen {
    struct name_table names;
    VECTOR(struct stage_column) columns;
};

/* The column for "stage.NAME.ending", which `*ending` is set to; NULL for any other name. */
static struct stage_column *column_for(struct stages_seen *seen, const char *key,
                                       const char **ending)
{
    if (!text_starts_with(key, "stage."))
        return NULL;
    const char *name = key + strlen("stage.");
    const char *dot = strchr(name, '.');
    if (!dot)
        return NULL;
    size_t index = name_table_add(&seen->names, name, (size_t)(dot - name));
    if (index == NAME_NOT_FOUND)
        out_of_memory();
    if (index == seen->columns.count)
        vector_push(&seen->columns)->name = seen->names.entries.items[index].name;
    *ending = dot + 1;
    return &seen->columns.items[index];
}

static void take_note(struct stages_seen *seen, const struct text_pair *note)
{
    const char *ending;
    struct stage_column *column = column_for(seen, note->key, &ending);
    if (!column)
        return;
    if (text_equals(ending, "unfinished") || text_equals(ending, "running"))
        column->state = ending;
    else if (text_equals(ending, "sampled"))
        column->sampled = true;
    else if (text_equals(ending, "hot_operation"))
        column->hot_operation = note->value;
    else if (text_equals(ending, "notes"))
        column->notes = note->value;
}

void stage_summary_write(const struct record *record, const struct cell *cell, struct buffer *out)
{
    struct stages_seen seen = {0};
    VECTOR_EACH (index, &cell->trials) {
        const struct trial *trial = &record->trials.items[*index];
        const char *ending;
        VECTOR_EACH (value, &trial->values)
            (void)column_for(&seen, record->metrics.items[value->metric].name, &ending);
        VECTOR_EACH (note, &trial->notes)
            take_note(&seen, note);
    }
    size_t shown = seen.columns.count < MOST_STAGES_SHOWN ? seen.columns.count : MOST_STAGES_SHOWN;
    for (size_t i = 0; i < shown; i++) {
        struct stage_column *column = &seen.columns.items[i];
        for (size_t figure = 0; figure < STAGE_FIGURE_COUNT; figure++) {
            OWNED char *name =
                format_text("stage.%s.%s", column->name, stage_figure_types[figure].name);
            column->figures[figure] = cell_range(record, cell, name).median;
        }
    }
    stage_columns_write(seen.columns.items, shown, out);
    if (shown < seen.columns.count)
        buffer_printf(out, "  and %zu more stages; --json has them all\n",
                      seen.columns.count - shown);
    vector_free(&seen.columns);
    name_table_free(&seen.names);
}
