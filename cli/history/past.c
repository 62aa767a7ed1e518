/* Reads the history into memory. */
#include "history/past.h"

#include <math.h>

/* `fallback` stands for NULL, which a file edited by hand may have in any column. */
static char *keep(struct past *past, sqlite3_stmt *row, int column, const char *fallback)
{
    const char *text = column_text(row, column) ? column_text(row, column) : fallback;
    if (!text)
        return NULL;
    size_t index = name_table_intern(&past->texts, text);
    return past->texts.entries.items[index].name;
}

bool past_read_runs(struct database *database, struct past *past, struct error *error)
{
    if (database->is_empty)
        return true;
    sqlite3_stmt *row = database_query(
        database, error,
        "SELECT id, substr(digest, 1, ?), time, revision, branch, machine, baseline, name, "
        "verdict, trials FROM runs ORDER BY time, id",
        "i", (int64_t)RUN_NAME_LENGTH);
    bool ok = true;
    while (database_step(database, row, &ok, error))
        *vector_push(&past->runs) = (struct past_run){
            .id = sqlite3_column_int64(row, 0),
            .name = keep(past, row, 1, ""),
            .time = sqlite3_column_int64(row, 2),
            .revision = keep(past, row, 3, NULL),
            .branch = keep(past, row, 4, NULL),
            .machine = keep(past, row, 5, ""),
            .baseline = keep(past, row, 6, NULL),
            .contract = keep(past, row, 7, NULL),
            .verdict = keep(past, row, 8, NULL),
            .trials = sqlite3_column_int64(row, 9),
        };
    return ok;
}

static bool fits(const char *pattern, const char *text)
{
    return !pattern || wildcard_matches(pattern, text ? text : "");
}

bool run_is_selected(const struct past_run *run, const struct selection *selection)
{
    return fits(selection->machine, run->machine) && fits(selection->branch, run->branch);
}

static int oldest_first(const void *left, const void *right)
{
    const struct past_run *a = ((const struct past_point *)left)->run;
    const struct past_run *b = ((const struct past_point *)right)->run;
    return (a > b) - (a < b);
}

/* `ids` has each run's id under the run's index. */
static bool read_points(struct database *database, const struct past *past,
                        const struct name_table *ids, int64_t series, struct trend *trend,
                        struct error *error)
{
    sqlite3_stmt *row = database_query(
        database, error, "SELECT run, value, ratio, ratio_error FROM points WHERE series = ?", "i",
        series);
    bool ok = true;
    while (database_step(database, row, &ok, error)) {
        int64_t id = sqlite3_column_int64(row, 0);
        size_t run = name_table_find(ids, (const char *)&id, sizeof id);
        if (run != NAME_NOT_FOUND && isfinite(column_real(row, 1)))
            *vector_push(&trend->points) =
                (struct past_point){&past->runs.items[run], column_real(row, 1),
                                    column_real(row, 2), column_real(row, 3)};
    }
    vector_sort(&trend->points, oldest_first);
    return ok;
}

/* Names the part of the selection that fits nothing by itself. */
static bool refuse_selection(struct database *database, struct past *past,
                             const struct selection *selection, struct error *error)
{
    const char *const parts[][3] = {
        {"metric", selection->metric, "SELECT DISTINCT metric FROM series"},
        {"cell", selection->cell, "SELECT DISTINCT cell FROM series"},
        {"branch", selection->branch, "SELECT DISTINCT branch FROM series"},
        {"machine", selection->machine, "SELECT DISTINCT machine FROM series"},
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(parts); i++) {
        struct suggestion suggestion = {.typed = parts[i][1]};
        bool found = !parts[i][1];
        sqlite3_stmt *row = database_query(database, error, parts[i][2], "");
        while (!found && database_step(database, row, &ok, error)) {
            found = fits(parts[i][1], column_text(row, 0));
            suggestion_offer(&suggestion, keep(past, row, 0, ""));
        }
        if (ok && !found)
            ok = fail(error, "the history has no %s \"%s\"%s", parts[i][0], parts[i][1],
                      suggestion_hint(&suggestion).text);
    }
    return ok && fail(error, "no series fits all of what was asked for; see tare history show");
}

bool past_read_trends(struct database *database, const struct selection *selection,
                      struct past *past, struct error *error)
{
    if (database->is_empty)
        return true;
    SCOPED(name_table) ids = {0};
    VECTOR_EACH (run, &past->runs)
        if (name_table_add(&ids, (const char *)&run->id, sizeof run->id) == NAME_NOT_FOUND)
            out_of_memory();
    sqlite3_stmt *row =
        database_query(database, error,
                       "SELECT id, machine, nullif(branch, ''), cell, metric, unit, better "
                       "FROM series ORDER BY machine, branch, id",
                       "");
    bool ok = true;
    while (database_step(database, row, &ok, error)) {
        size_t better = text_find(direction_names, column_text(row, 6));
        struct trend trend = {
            .machine = keep(past, row, 1, ""),
            .branch = keep(past, row, 2, NULL),
            .cell = keep(past, row, 3, ""),
            .metric.name = keep(past, row, 4, ""),
            .metric.unit = keep(past, row, 5, ""),
            .metric.better = better == NAME_NOT_FOUND ? BETTER_UNKNOWN : (enum direction)better,
        };
        if (fits(selection->machine, trend.machine) && fits(selection->branch, trend.branch) &&
            fits(selection->cell, trend.cell) && fits(selection->metric, trend.metric.name))
            ok = read_points(database, past, &ids, sqlite3_column_int64(row, 0), &trend, error);
        if (trend.points.count)
            *vector_push(&past->trends) = trend;
    }
    bool selects = selection->machine || selection->branch || selection->cell || selection->metric;
    return ok &&
           (past->trends.count || !selects || refuse_selection(database, past, selection, error));
}

/* A whole name or revision comes before one that only starts so. */
static const struct past_run *find_run(const struct past *past, const struct selection *selection,
                                       const char *key, struct error *error)
{
    bool (*const tests[])(const char *, const char *) = {text_equals, text_starts_with};
    const struct past_run *found = NULL;
    size_t count = 0;
    for (size_t i = 0; *key && !count && i < COUNT_OF(tests); i++) {
        VECTOR_EACH (run, &past->runs) {
            if (run_is_selected(run, selection) &&
                (tests[i](run->name, key) || (run->revision && tests[i](run->revision, key)))) {
                found = run;
                count++;
            }
        }
    }
    if (!found)
        error_set(error, "the history has no run or revision \"%s\"; see tare history list", key);
    else if (count > 1)
        error_set(error, "\"%s\" fits %zu runs; name one, such as the latest, %s", key, count,
                  found->name);
    return count == 1 ? found : NULL;
}

bool past_read_record(struct database *database, const struct past *past,
                      const struct selection *selection, const char *key, struct buffer *out,
                      struct error *error)
{
    const struct past_run *run = find_run(past, selection, key, error);
    if (!run)
        return false;
    sqlite3_stmt *row =
        database_query(database, error, "SELECT json FROM records WHERE run = ?", "i", run->id);
    bool ok = true;
    if (!database_step(database, row, &ok, error) || !column_text(row, 0))
        return ok && fail(error, "%s has lost the record of run %s", database->path, run->name);
    buffer_append_text(out, column_text(row, 0));
    return true;
}

void past_free(struct past *past)
{
    VECTOR_EACH (trend, &past->trends)
        vector_free(&trend->points);
    name_table_free(&past->texts);
    vector_free(&past->runs);
    vector_free(&past->trends);
}
