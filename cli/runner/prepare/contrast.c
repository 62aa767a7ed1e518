/* What tells a cell's two sides apart. */
#include "runner/prepare/contrast.h"

#include "base/utf8.h"
#include "runner/prepare/sides.h"
#include "util/file.h"

enum { MOST_SEARCHED_BYTES = 64 << 20, MOST_PLANNED_CELLS = 10 };

static struct text_list differing_variables(const struct setting *a, const struct setting *b)
{
    struct text_list names = {0};
    VECTOR_EACH (variable, &a->environment)
        if (!text_equals(variable->value, text_pairs_get(&b->environment, variable->key)))
            text_list_add(&names, variable->key);
    VECTOR_EACH (variable, &b->environment)
        if (!text_pairs_get(&a->environment, variable->key))
            text_list_add(&names, variable->key);
    return names;
}

static bool has_any(struct span text, const struct text_list *words)
{
    VECTOR_EACH (word, words)
        if (text_has_word(text, *word))
            return true;
    return false;
}

/* A compiled program has all kinds of words in it, so only tare's own names count there. */
bool text_tells_apart(const char *text, const struct setting *a, const struct setting *b)
{
    SCOPED(text_list) names = differing_variables(a, b);
    if (!text || has_any(SPAN_OF(text), &names))
        return text != NULL;
    SCOPED(footprint) named = {0};
    footprint_add_named(&named, text, a);
    VECTOR_EACH (file, &named.files) {
        SCOPED(buffer) contents = {0};
        struct error ignored;
        if (file->role == FILE_DATA || path_is_systems(file->path) ||
            !file_read(file->path, MOST_SEARCHED_BYTES, &contents, &ignored))
            continue;
        struct span whole = {buffer_text(&contents), contents.length};
        if (file->role == FILE_SCRIPT
                ? has_any(whole, &names)
                : text_list_has(&names, "TARE_SIDE") && text_has_word(whole, "TARE_SIDE"))
            return true;
    }
    return false;
}

/* Gives whether a compiler's variable differs that no `build` takes, and so a hook may. */
static bool sort_variables(struct contrast *contrast, const struct contract *contract,
                           const struct setting settings[SIDE_COUNT])
{
    const char *build = contract->sides[SIDE_CANDIDATE].build;
    bool hooks_may_differ = false;
    SCOPED(text_list) names = differing_variables(&settings[0], &settings[1]);
    VECTOR_EACH (name, &names) {
        if (text_equals(*name, "TARE_SIDE"))
            continue;
        contrast->variables = true;
        static const char *const for_search[] = {"PATH",       "LD_LIBRARY_PATH", "LD_PRELOAD",
                                                 "PYTHONPATH", "NODE_PATH",       "CLASSPATH",
                                                 "RUBYLIB",    "PERL5LIB",        NULL};
        size_t search = text_find(for_search, *name);
        bool is_compilers = pattern_find(PATTERN("\\A(?:CC|CXX|(?:C|CXX|CPP|LD|RUST|GO)FLAGS)\\z"),
                                         SPAN_OF(*name), NULL);
        hooks_may_differ |= is_compilers && !build;
        if (build && (is_compilers || text_has_word(SPAN_OF(build), *name)))
            contrast->builds = true;
        else if (search != NAME_NOT_FOUND)
            contrast->search_variable = for_search[search];
        else if (!is_compilers)
            contrast->has_other_variables = true;
    }
    return hooks_may_differ;
}

static bool may_place_program(const char *hook)
{
    return hook &&
           pattern_find(
               PATTERN(
                   "\\b(?:c?make|ninja|cp -\\w*[nu]\\w*|ln|git (?:checkout|switch))\\b(?![-./])"),
               SPAN_OF(hook), NULL);
}

struct contrast contrast_of(const struct prepared_run *run, size_t index)
{
    const struct contract *contract = run->contract;
    const struct contract_cell *cell = &contract->cells.items[index];
    const struct contract_side *sides = contract->sides;
    struct setting settings[] = {prepared_setting(run, cell, SIDE_REFERENCE),
                                 prepared_setting(run, cell, SIDE_CANDIDATE)};
    const char *command = contract_command(contract, index, SIDE_REFERENCE);
    struct contrast contrast = {
        .revisions = sides[0].git || sides[1].git,
        .builds = !text_equals(sides[0].build, sides[1].build) ||
                  text_tells_apart(sides[0].build, &settings[0], &settings[1]),
        .setups = text_tells_apart(cell->setup, &settings[0], &settings[1]),
        .prepares = text_tells_apart(cell->prepare, &settings[0], &settings[1]),
        .commands = !text_equals(command, contract_command(contract, index, SIDE_CANDIDATE))};
    bool by_compiler = sort_variables(&contrast, contract, settings);
    OWNED VECTOR(const char *) texts = {0};
    *vector_push(&texts) = command;
    VECTOR_EACH (service, &contract->services)
        *vector_push(&texts) = service->start;
    VECTOR_EACH (text, &texts)
        contrast.commands =
            contrast.commands || text_tells_apart(*text, &settings[0], &settings[1]);
    contrast.placements =
        !contrast.commands && !contrast.revisions &&
        (((by_compiler || contrast.setups) && may_place_program(cell->setup)) ||
         ((by_compiler || contrast.prepares) && may_place_program(cell->prepare)));
    contrast.commands |= contrast.prepares;
    text_pairs_free(&settings[0].environment);
    text_pairs_free(&settings[1].environment);
    return contrast;
}

void contrast_name_files(const struct prepared_run *run, const struct slot *slot,
                         struct footprint *footprint)
{
    const struct contract_cell *cell = &run->contract->cells.items[slot->cell];
    struct setting setting = prepared_setting(run, cell, slot->side);
    footprint_add_named(footprint, contract_command(run->contract, slot->cell, slot->side),
                        &setting);
    VECTOR_EACH (service, &run->contract->services) {
        struct setting own = {.folder = setting.folder};
        text_pairs_set_all(&own.environment, &service->env);
        text_pairs_set_all(&own.environment, &setting.environment);
        footprint_add_named(footprint, service->start, &own);
        text_pairs_free(&own.environment);
    }
    text_pairs_free(&setting.environment);
}

/* As it is before anything is checked out. It borrows all that it points to. */
static struct prepared_run unprepared(const struct run_request *request,
                                      const struct contract *contract)
{
    struct prepared_run run = {.request = request, .contract = contract};
    run.sides[SIDE_REFERENCE].folder = run.sides[SIDE_CANDIDATE].folder = (char *)request->folder;
    return run;
}

char *contrast_find_hidden_run(const struct prepared_run *run, size_t index, bool *is_sure)
{
    const struct contract *written = run->request->contract;
    const struct contract_side *sides = written->sides;
    const struct contract_cell *cell = &run->contract->cells.items[index];
    cell = cell->listed_name ? &written->cells.items[cell->listed_from] : cell;
    if (!cell->run || !sides[0].run || !sides[1].run || text_equals(sides[0].run, sides[1].run))
        return NULL;
    bool is_used = false;
    VECTOR_EACH (other, &written->cells)
        is_used |= !other->run;
    bool repeats_one = text_has_word(SPAN_OF(cell->run), sides[0].run) !=
                       text_has_word(SPAN_OF(cell->run), sides[1].run);
    struct contrast contrast = contrast_of(run, index);
    if (contrast.commands || (is_used && !repeats_one))
        return NULL;
    *is_sure = !is_used && repeats_one && !contrast.revisions && !contrast.search_variable;
    return format_text("both sides run the cell's \"%s\", which hides their own \"%s\" and \"%s\"; "
                       "remove the cell's `run`, or the sides'",
                       cell->run, sides[0].run, sides[1].run);
}

static bool check_cell(const struct run_request *request, const struct contract *contract,
                       size_t index, struct error *error)
{
    const struct contract_cell *cell = &contract->cells.items[index];
    const struct contract_side *sides = contract->sides;
    bool is_gated = contract->gate_performance && contract_cell_is_gated(cell);
    if (!contract->rule->compares || contract->allow_same || !is_gated)
        return true;
    SCOPED(buffer) hidden = {0};
    if (cell->run && !text_equals(sides[0].run, sides[1].run))
        buffer_append_text(&hidden, "`run`");
    SCOPED(text_list) names = differing_variables(&(struct setting){.environment = sides[0].env},
                                                  &(struct setting){.environment = sides[1].env});
    VECTOR_EACH (name, &names)
        buffer_printf(&hidden, "%s%s", hidden.length ? " and " : "", *name);
    if (!hidden.length)
        return true;
    struct prepared_run run = unprepared(request, contract);
    struct contrast contrast = contrast_of(&run, index);
    bool builds_see_variables = names.count && (sides[0].build || sides[1].build);
    bool is_sure = false;
    OWNED char *hidden_run = contrast_find_hidden_run(&run, index, &is_sure);
    if (contrast.revisions || contrast.variables || contrast.builds || contrast.setups ||
        contrast.commands || builds_see_variables)
        return !is_sure || fail(error, "%s: %s; %s", cell->id, hidden_run, ALLOW_SAME_HINT);
    return fail(error,
                "both sides of the cell \"%s\" would run the same thing: they differ only in %s, "
                "which is never used there, since the cell has its own; remove the cell's, or "
                "%s",
                cell->id, buffer_text(&hidden), ALLOW_SAME_HINT);
}

bool contrast_check(const struct run_request *request, struct error *error)
{
    for (size_t i = 0; i < request->contract->cells.count; i++)
        if (!check_cell(request, request->contract, i, error))
            return false;
    return true;
}

static void plan_side(const struct prepared_run *run, const struct slot *slot, struct buffer *out)
{
    const char *command = contract_command(run->contract, slot->cell, slot->side);
    SCOPED(buffer) line = {0};
    SCOPED(buffer) files = {0};
    SCOPED(footprint) footprint = {0};
    contrast_name_files(run, slot, &footprint);
    /* What is in the folder now is not what a checkout or a build will put there. */
    if (!run->contract->sides[slot->side].git && !run->contract->sides[slot->side].build)
        footprint_settle(&footprint);
    footprint_describe(&footprint, run->request->folder, &files);
    int length = (int)strcspn(command, "\n");
    buffer_printf(&line, "  the %s runs %.*s%s", side_names[slot->side], length, command,
                  command[length] && command[length + 1] ? " ..." : "");
    if (files.length && strcmp(files.data, command) != 0)
        buffer_printf(&line, ", which names %s", files.data);
    buffer_append_printable(out, buffer_text(&line));
    buffer_append_char(out, '\n');
}

static void plan_cell(const struct prepared_run *run, size_t cell, struct buffer *out)
{
    struct contrast contrast = contrast_of(run, cell);
    const char *const ways[] = {contrast.revisions ? "revision" : NULL,
                                contrast.builds ? "build" : NULL, contrast.setups ? "setup" : NULL,
                                contrast.commands ? "command" : NULL,
                                contrast.variables ? "variables" : NULL};
    buffer_append_text(out, "Cell ");
    buffer_append_printable(out, run->contract->cells.items[cell].id);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ways[i])
            buffer_printf(out, "%s%s", count++ ? ", " : ": the sides differ in ", ways[i]);
    buffer_append_text(out, count ? "\n" : ": a command is compared with itself\n");
    for (enum side side = 0; side < SIDE_COUNT; side++)
        plan_side(run, &(struct slot){.cell = cell, .side = side}, out);
}

void contrast_write_plan(const struct run_request *request, struct buffer *out)
{
    const struct contract *contract = request->contract;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!contract->sides[side].git)
            continue;
        /* A contract may be checked where its revisions have not been fetched. */
        struct error error;
        OWNED char *commit = sides_resolve(request, side, &error);
        OWNED char *title = commit ? git_title(request->folder, commit) : NULL;
        OWNED char *line = commit ? format_text("The %s is %s", side_names[side], title)
                                  : format_text("Can't be checked out here: %s", error.message);
        buffer_append_printable(out, line);
        buffer_append_char(out, '\n');
    }
    struct prepared_run run = unprepared(request, contract);
    for (size_t i = 0; i < contract->cells.count && i < MOST_PLANNED_CELLS; i++)
        plan_cell(&run, i, out);
    if (contract->cells.count > MOST_PLANNED_CELLS)
        buffer_printf(out, "and %zu more cells\n", contract->cells.count - MOST_PLANNED_CELLS);
}
