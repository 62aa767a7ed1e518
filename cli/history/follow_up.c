/* Which shifts are new, and the command that finds each one's commit. News is worked out from the
   runs alone, since a job may rebuild the history each time. */
#include "history/follow_up.h"

#include <math.h>

#include "contract/contract.h"
#include "process/command_line.h"
#include "record/record_json.h"
#include "util/timestamp.h"

/* How far later runs may move the place of a shift that is known. */
enum { MOST_RUNS_MOVED = 10 };

static const struct past_run *last_run(const struct trend *trend)
{
    return trend->points.items[trend->points.count - 1].run;
}

/* Sets `*first_new` to the place after the last run that was there by then. */
static bool find_since(const struct past *past, const char *since,
                       const struct past_run **first_new, struct error *error)
{
    *first_new = NULL;
    VECTOR_EACH (run, &past->runs)
        if (text_equals(run->revision, since))
            *first_new = run + 1;
    bool is_whole_revision = *first_new;
    VECTOR_EACH (run, &past->runs)
        if (!is_whole_revision && *since &&
            (text_starts_with(run->name, since) ||
             (run->revision && text_starts_with(run->revision, since))))
            *first_new = run + 1;
    struct date date;
    if (*first_new)
        return true;
    if (!date_parse(since, &date) || date_is_ambiguous(&date) || !strpbrk(since, "-/."))
        return fail(error,
                    "--since: \"%s\" is no run or revision of the history, nor a clear time such "
                    "as 2026-01-31T02:00:00Z",
                    since);
    *first_new = past->runs.items;
    VECTOR_EACH (run, &past->runs)
        if (run->time <= date.when[!date.fits[0]])
            *first_new = run + 1;
    return true;
}

static size_t distance(const struct shift *a, const struct shift *b)
{
    return a->index > b->index ? a->index - b->index : b->index - a->index;
}

/* Each shift that the first `known` points showed stands for the nearest of today's. */
static void mark_new(struct analysis *analysis, size_t known, double least_change)
{
    OWNED double *values = allocate(known, sizeof *values);
    for (size_t i = 0; i < known; i++)
        values[i] = analysis->trend->points.items[i].value;
    OWNED struct shifts earlier = find_shifts(values, known, least_change);
    for (size_t i = 0; i < analysis->shifts.count; i++)
        analysis->follow_ups[i].is_new = true;
    VECTOR_EACH (old, &earlier) {
        const struct shift *nearest = NULL;
        VECTOR_EACH (shift, &analysis->shifts)
            if ((shift->change > 0) == (old->change > 0) &&
                distance(shift, old) <= (nearest ? distance(nearest, old) : MOST_RUNS_MOVED))
                nearest = shift;
        if (nearest)
            analysis->follow_ups[nearest - analysis->shifts.items].is_new = false;
    }
}

static void add_flag(struct buffer *line, const char *flag, const char *value)
{
    if (!value)
        return;
    command_append_word(line, flag);
    command_append_word(line, value);
}

/* What a run's record says of how it was made: flags, and the command unless a contract has it. */
struct recipe {
    const char *cell; /* that it was read for; NULL before that */
    bool is_for_all_cells;
    bool has_cells;
    struct buffer flags;
    char *command;
};

static void write_recipe(struct recipe *recipe, const struct contract *contract, const char *name)
{
    const struct contract_side *side = &contract->sides[SIDE_CANDIDATE];
    const struct contract_cell *cell = contract->cells.items;
    VECTOR_EACH (other, &contract->cells)
        cell = text_equals(other->id, name) ? other : cell;
    struct buffer *flags = &recipe->flags;
    add_flag(flags, "--build", side->build);
    add_flag(flags, "--setup", cell->setup);
    add_flag(flags, "--prepare", cell->prepare);
    add_flag(flags, "--conclude", cell->conclude ? cell->conclude : cell->cleanup);
    add_flag(flags, "--teardown", cell->teardown);
    add_flag(flags, "--input", cell->input);
    add_flag(flags, "--cells-from", cell->cells_from);
    add_flag(flags, "--suite", cell->suite);
    add_flag(flags, "--from", cell->suite ? NULL : cell->parse);
    add_flag(flags, "--cpus", contract->cpus);
    if (contract->heap)
        command_append_word(flags, "--heap");
    if (contract->lockstep)
        command_append_word(flags, "--lockstep");
    recipe->is_for_all_cells = contract->cells.count == 1;
    recipe->has_cells = cell->parse || cell->cells_from;
    replace_text(&recipe->command, cell->run ? cell->run : side->run);
}

/* Only the names that `run` and `compare` give stand for flags; any other is of a file. */
static bool read_recipe(struct database *database, const struct past_run *run, const char *cell,
                        struct recipe *recipe, struct error *error)
{
    sqlite3_stmt *row =
        database_query(database, error, "SELECT json FROM records WHERE run = ?", "i", run->id);
    bool ok = true;
    const char *text = database_step(database, row, &ok, error) ? column_text(row, 0) : NULL;
    SCOPED(record) record = {0};
    SCOPED(contract) contract = {0};
    struct error ignored;
    const struct buffer *bytes = &record.contract.bytes;
    recipe->is_for_all_cells = true;
    recipe->cell = cell;
    buffer_truncate(&recipe->flags, 0);
    replace_text(&recipe->command, NULL);
    if (text)
        (void)record_parse(text, strlen(text), run->name, &record, &ignored);
    if (!bytes->length) {
        const char *command = record.provenance.subjects[SIDE_CANDIDATE].command;
        add_flag(&recipe->flags, "--build", "BUILD");
        recipe->command = copy_text(command ? command : "COMMAND");
    } else if (contract_parse(bytes->data, bytes->length, run->name, &contract, &ignored) &&
               IS_ONE_OF(contract.name, "run", "compare") && !contract.services.count) {
        write_recipe(recipe, &contract, cell);
    } else {
        add_flag(&recipe->flags, "--contract", "CONTRACT");
        recipe->has_cells = true;
    }
    return ok;
}

/* The nearest run from the shift, forwards or back, that lies on that side's level: in noise the
   shift's own place can be a few runs off. */
static const char *revision_at_level(const struct trend *trend, const struct shift *shift,
                                     bool after, const char *other)
{
    for (size_t i = shift->index - !after; i < trend->points.count; after ? i++ : i--) {
        const struct past_point *point = &trend->points.items[i];
        bool is_after = fabs(point->value - shift->after) < fabs(point->value - shift->before);
        if (is_after == after && point->run->revision && !text_equals(point->run->revision, other))
            return point->run->revision;
    }
    return NULL;
}

/* Half the shift, so that the ends are sure to differ by more. */
static char *budget_for(const struct metric *metric, double change)
{
    enum direction better = metric->better;
    if (better == BETTER_UNKNOWN)
        better = change > 0 ? BETTER_LOWER : BETTER_HIGHER;
    /* Valgrind's counts and lockstep's times are series of their own, but no metrics. */
    size_t suffix = text_ends_with(metric->name, "instructions.valgrind") ||
                            text_equals(metric->name, "wall_seconds.lockstep")
                        ? strlen(strrchr(metric->name, '.'))
                        : 0;
    OWNED char *name = copy_bytes(metric->name, strlen(metric->name) - suffix);
    bool is_implied = better == metric_meaning_of(name).better;
    return format_text("%s=%.2g%%%s%s", name, fmax(0.1, fmin(5, 50 * fabs(change))),
                       is_implied ? "" : ",", is_implied ? "" : direction_names[better]);
}

static char *bisect_command(const struct trend *trend, const struct shift *shift,
                            const struct recipe *recipe, const struct follow_up *follow_up)
{
    const char *words[] = {follow_up->older, follow_up->newer, recipe->command};
    bool needs_dashes = false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        needs_dashes |= words[i] && words[i][0] == '-';
    struct buffer line = {0};
    buffer_append_text(&line, "tare bisect");
    if (!needs_dashes) {
        command_append_word(&line, words[0]);
        command_append_word(&line, words[1]);
    }
    buffer_printf(&line, "%s%s", recipe->flags.length ? " " : "", buffer_text(&recipe->flags));
    add_flag(&line, "--cell", recipe->has_cells ? trend->cell : NULL);
    OWNED char *budget = budget_for(&trend->metric, shift->change);
    add_flag(&line, "--budget", budget);
    buffer_append_text(&line, needs_dashes ? " --" : "");
    for (size_t i = needs_dashes ? 0 : 2; i < COUNT_OF(words) && words[i]; i++)
        command_append_word(&line, words[i]);
    return buffer_take(&line);
}

static bool add_commands(struct analysis *analysis, struct database *database,
                         const struct past *past, struct recipe *recipes, struct error *error)
{
    const struct trend *trend = analysis->trend;
    VECTOR_EACH (shift, &analysis->shifts) {
        struct follow_up *follow_up = &analysis->follow_ups[shift - analysis->shifts.items];
        follow_up->newer = revision_at_level(trend, shift, true, NULL);
        follow_up->older = revision_at_level(trend, shift, false, follow_up->newer);
        if (!follow_up->older || !follow_up->newer)
            continue;
        const struct past_run *run = trend->points.items[shift->index].run;
        struct recipe *recipe = &recipes[run - past->runs.items];
        if (!recipe->is_for_all_cells && !text_equals(recipe->cell, trend->cell) &&
            !read_recipe(database, run, trend->cell, recipe, error))
            return false;
        follow_up->command = bisect_command(trend, shift, recipe, follow_up);
    }
    return true;
}

bool follow_shifts_up(struct analyses *analyses, struct database *database, const struct past *past,
                      const char *since, double least_change, struct error *error)
{
    const struct past_run *first_new = NULL;
    if (since && !find_since(past, since, &first_new, error))
        return false;
    const struct past_run *latest = past->runs.items;
    VECTOR_EACH (trend, &past->trends)
        latest = last_run(trend) > latest ? last_run(trend) : latest;
    OWNED struct recipe *recipes = allocate(past->runs.count, sizeof *recipes);
    bool ok = true;
    VECTOR_EACH (analysis, analyses) {
        const struct trend *trend = analysis->trend;
        if (!ok || !analysis->shifts.count)
            continue;
        size_t known = trend->points.count;
        if (!since)
            known -= last_run(trend) == latest ||
                     (latest->revision && text_equals(last_run(trend)->revision, latest->revision));
        while (since && known && trend->points.items[known - 1].run >= first_new)
            known--;
        analysis->follow_ups = allocate(analysis->shifts.count, sizeof *analysis->follow_ups);
        mark_new(analysis, known, least_change);
        ok = add_commands(analysis, database, past, recipes, error);
    }
    for (size_t i = 0; i < past->runs.count; i++) {
        buffer_free(&recipes[i].flags);
        free(recipes[i].command);
    }
    return ok;
}

size_t count_alerts(const struct analyses *analyses)
{
    size_t count = 0;
    VECTOR_EACH (analysis, analyses)
        for (size_t i = 0; analysis->follow_ups && i < analysis->shifts.count; i++)
            count +=
                analysis->follow_ups[i].is_new &&
                !text_equals(movement_of(analysis->trend, analysis->shifts.items[i].change)->word,
                             "better");
    return count;
}
