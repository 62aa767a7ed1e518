/* Lists a suite's benchmarks, and makes the command that runs one alone. */
#include "runner/prepare/suite.h"

#include "contract/listing.h"
#include "runner/prepare/frameworks.h"
#include "util/file.h"

struct lister {
    struct prepared_run *run;
    struct lane *lane;
    const struct contract_cell *cell;
    const struct framework *framework; /* NULL for the user's own `cells_from` */
    enum side side;
    struct text_list *names;
    struct name_table seen;
    size_t found;       /* on this side */
    const char *filter; /* for the listing in hand, or NULL */
    const char *deeper; /* the levels of the user's filter after that one */
};

static enum step run_listing(const struct lister *lister, const char *command, struct job_run *run,
                             struct error *error)
{
    struct setting setting = prepared_setting(lister->run, lister->cell, lister->side);
    if (lister->framework && lister->framework->folder_variable)
        text_pairs_set(&setting.environment, lister->framework->folder_variable,
                       lister->lane->trial_files);
    if (lister->filter)
        text_pairs_set(&setting.environment, "TARE_FILTER", lister->filter);
    struct job job = {.kind = LAUNCH_MEASURED,
                      .folder = setting.folder,
                      .command = command,
                      .environment = &setting.environment};
    job_run_free(run);
    double limit = lister->cell->timeout_seconds;
    *run = (struct job_run){.output.keep_bytes = MOST_CONTRACT_BYTES,
                            .timeout_seconds =
                                limit > 0 ? limit : hook_time_limit(HOOK_LISTING, &setting),
                            .timeout_source = limit > 0 ? NULL : HOOK_LIMIT_SOURCE};
    enum step step = job_run(&lister->lane->probe_launcher, job, run, error);
    text_pairs_free(&setting.environment);
    return step;
}

static enum step ask_framework(const struct lister *lister, const char *program,
                               struct job_run *run, struct error *error)
{
    const struct framework *framework = lister->framework;
    bool *older = &lister->run->sides[lister->side].has_older_framework;
    OWNED char *results = format_text("%s/" FRAMEWORK_RESULTS, lister->lane->trial_files);
    if (!directory_make(lister->lane->trial_files, error))
        return STEP_ERROR;
    for (;; *older = true) {
        (void)unlink(results);
        OWNED char *command =
            framework_command(framework, program, framework->list_flags, *older, false);
        enum step step = run_listing(lister, command, run, error);
        *older |= step == STEP_DONE && framework->file_flags && access(results, F_OK) != 0;
        if (step != STEP_FAILED || *older ||
            !(framework->older_brevity[0] || framework->file_flags))
            return step;
    }
}

/* NULL for a line that names no benchmark. */
static const char *name_in(const struct framework *framework, char *line)
{
    if (framework && framework->line_start && !text_starts_with(line, framework->line_start))
        return NULL;
    if (framework && framework->line_end) {
        char *end = strrchr(line, framework->line_end[0]);
        if (!end || !text_starts_with(end, framework->line_end))
            return NULL;
        *end = '\0';
    }
    return *line ? line : NULL;
}

static char *presence_key(size_t cell, const char *name)
{
    return format_text("%zu %s", cell, name);
}

static void add_filter(const struct lister *lister, const char *key, const char *name)
{
    struct text_pairs *filters = &lister->run->sides[lister->side].filters;
    const char *earlier = text_pairs_get(filters, key);
    OWNED char *alone = framework_filter(name);
    OWNED char *all =
        format_text("%s%s%s%s", earlier ? earlier : "", earlier ? "|" : "", alone, lister->deeper);
    text_pairs_set(filters, key, all);
}

static bool add_names(struct lister *lister, struct capture *output, struct error *error)
{
    if (!text_decode(&output->text, error))
        return false;
    for (char *rest = output->text.data; rest;) {
        const char *name = name_in(lister->framework, text_trim(strsep(&rest, "\n")));
        if (!name)
            continue;
        lister->found++;
        OWNED char *key =
            presence_key((size_t)(lister->cell - lister->run->contract->cells.items), name);
        (void)name_table_intern(&lister->run->sides[lister->side].listed, key);
        if (lister->deeper)
            add_filter(lister, key, name);
        if (name_table_intern(&lister->seen, name) == lister->names->count)
            text_list_add(lister->names, name);
    }
    if (output->cut || lister->names->count > MOST_CELLS || lister->seen.longest > MOST_NAME_BYTES)
        return fail(error, "past the limit of %d names of %d bytes", MOST_CELLS, MOST_NAME_BYTES);
    return true;
}

static enum step list_once(struct lister *lister, const char *program, struct error *error)
{
    SCOPED(job_run) asked = {0};
    enum step step = lister->framework
                         ? ask_framework(lister, program, &asked, error)
                         : run_listing(lister, lister->cell->cells_from, &asked, error);
    return step == STEP_DONE && !add_names(lister, &asked.output, error) ? STEP_FAILED : step;
}

/* Lists once for each alternative of the user's own filter, by its first level. */
static enum step list_side(struct lister *lister, const char *program, struct error *error)
{
    bool has_levels = lister->framework && lister->framework->has_levels;
    OWNED char *question = has_levels ? framework_own_filter(program) : NULL;
    lister->filter = has_levels ? "^Benchmark" : NULL;
    lister->deeper = NULL;
    if (!question)
        return list_once(lister, program, error);
    SCOPED(job_run) answer = {0};
    enum step step = run_listing(lister, question, &answer, error);
    for (const char *rest = buffer_text(&answer.output.text); step == STEP_DONE && *rest;) {
        size_t first = framework_filter_span(rest, "/|");
        size_t whole = framework_filter_span(rest, "|");
        OWNED char *filter = first ? copy_bytes(rest, first) : copy_text(".");
        OWNED char *deeper = copy_bytes(rest + first, whole - first);
        lister->filter = filter;
        lister->deeper = deeper;
        step = list_once(lister, program, error);
        lister->filter = lister->deeper = NULL;
        rest += whole + (rest[whole] != '\0');
    }
    return step;
}

static enum step list_cell(struct prepared_run *run, struct lane *lane, size_t index,
                           struct listing *listing, struct error *error)
{
    const struct contract_cell *cell = &run->contract->cells.items[index];
    listing->cell = copy_text(cell->id);
    struct lister lister = {run, lane, cell, .names = &listing->names};
    if (!cell->cells_from)
        lister.framework = framework_find(cell->suite, error);
    enum step step = STEP_DONE;
    for (lister.side = 0; step == STEP_DONE && lister.side < SIDE_COUNT; lister.side++) {
        const char *program = contract_command(run->contract, index, lister.side);
        lister.found = 0;
        step = list_side(&lister, program, error);
        if (step == STEP_DONE && !lister.found) {
            error_set(error, "it printed no name");
            step = STEP_FAILED;
        }
        if (step == STEP_FAILED && lister.side == SIDE_REFERENCE && cell->is_new)
            step = STEP_DONE;
        if (step == STEP_FAILED) {
            error_prefix(error, "can't list the %s's benchmarks", side_names[lister.side]);
            step = STEP_ERROR;
        }
    }
    name_table_free(&lister.seen);
    return step;
}

enum step suite_list_cells(struct prepared_run *run, struct lane *lane, struct record *record,
                           struct error *error)
{
    if (!contract_lists_cells(run->contract))
        return STEP_DONE;
    for (size_t i = 0; i < run->contract->cells.count; i++) {
        enum step step = contract_cell_lists(&run->contract->cells.items[i])
                             ? list_cell(run, lane, i, vector_push(&record->listings), error)
                             : STEP_DONE;
        if (step != STEP_DONE)
            return step;
    }
    run->contract = run->listed_contract = contract_with_listed_cells(run->contract, record);
    return request_check(run->request, run->contract, error) ? STEP_DONE : STEP_ERROR;
}

bool suite_side_lacks(const struct prepared_run *run, const struct slot *slot)
{
    const struct contract_cell *cell = &run->contract->cells.items[slot->cell];
    if (!cell->listed_name)
        return false;
    OWNED char *key = presence_key(cell->listed_from, cell->listed_name);
    return name_table_find(&run->sides[slot->side].listed, key, strlen(key)) == NAME_NOT_FOUND;
}

char *suite_command(const struct prepared_run *run, const struct slot *slot, const char *scratch,
                    struct text_pairs *environment)
{
    const struct contract_cell *cell = &run->contract->cells.items[slot->cell];
    const char *command = contract_command(run->contract, slot->cell, slot->side);
    struct error checked_before;
    const struct framework *framework =
        cell->suite ? framework_find(cell->suite, &checked_before) : NULL;
    if (!framework)
        return copy_text(command);
    OWNED char *filter = framework_filter(cell->listed_name);
    OWNED char *key = presence_key(cell->listed_from, cell->listed_name);
    const char *narrower = text_pairs_get(&run->sides[slot->side].filters, key);
    text_pairs_set(environment, "TARE_FILTER", narrower ? narrower : filter);
    if (framework->folder_variable)
        text_pairs_set(environment, framework->folder_variable, scratch);
    return framework_run_command(framework, command, run->sides[slot->side].has_older_framework,
                                 run->contract->lockstep);
}
