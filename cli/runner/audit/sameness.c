/* A file that both sides used is *shared*, and any other is a side's *own*. Most shared files are
   rightly so: the system's, the inputs, a load generator. One is at fault if each side has a
   version of it and only one was run, or if the sides have nothing of their own though they should.
 */
#include "runner/audit/sameness.h"

#include <unistd.h>

#include "process/command_line.h"
#include "runner/audit/leftovers.h"
#include "runner/audit/machine_code.h"
#include "runner/prepare/sides.h"
#include "util/file.h"

/* Debug information names the folder of the build. A hook may have replaced the file since its
   digest was taken, but not one that lies in a checkout of the side's own. */
static uint64_t hash_contents(const struct inquiry *inquiry, const struct used_file *file)
{
    uint64_t hash = file->role >= FILE_LIBRARY && owner_of(inquiry->known, file->path) != SIDE_COUNT
                        ? machine_code_read(file->path, NULL).loaded
                        : 0;
    return hash ? hash : hash_bytes(file->state.digest.hex, sizeof file->state.digest.hex, 0);
}

static void survey(struct inquiry *inquiry)
{
    enum file_role highest[SIDE_COUNT] = {FILE_DATA, FILE_DATA};
    uint64_t sums[SIDE_COUNT] = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        VECTOR_EACH (file, &inquiry->footprints[side].files) {
            bool is_output =
                file->role == FILE_DATA &&
                (file->is_written || text_starts_with(file->path, inquiry->lane->trial_files) ||
                 text_starts_with(file->path, inquiry->lane->segments));
            if (is_output || !file->state.inode || is_shared(inquiry, file))
                continue;
            inquiry->has_own_file = true;
            if (file->role == FILE_DATA && !is_made_by_run(inquiry, &file->state))
                continue;
            highest[side] = file->role > highest[side] ? file->role : highest[side];
            sums[side] += hash_contents(inquiry, file);
        }
    inquiry->has_own_code = highest[0] != FILE_DATA && highest[1] != FILE_DATA;
    inquiry->has_own_binary = highest[0] >= FILE_LIBRARY && highest[1] >= FILE_LIBRARY;
    inquiry->own_code_differs = sums[0] != sums[1];
}

/* A library's name ends at its version. */
static char *name_of(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    const char *version = strstr(name, ".so.");
    return copy_bytes(name, version ? (size_t)(version - name) + strlen(".so") : strlen(name));
}

static void note_origin(void *context, const char *path)
{
    struct inquiry *inquiry = context;
    OWNED char *twin = path_is_script(path) ? twin_of(inquiry->known, path) : NULL;
    if (twin && files_differ(path, twin))
        text_list_add(&inquiry->known->changed, path);
    if (access(path, X_OK) != 0 && !strstr(path, ".so"))
        return;
    OWNED char *name = name_of(path);
    text_pairs_set(&inquiry->known->built, name, path);
}

static void learn_origins(struct inquiry *inquiry)
{
    struct origins *known = inquiry->known;
    if (known->is_known || !inquiry->contrast.revisions)
        return;
    known->is_known = true;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        known->tops[side] = git_top(inquiry->run->sides[side].folder);
    const char *fresh = known->tops[!inquiry->run->contract->sides[SIDE_REFERENCE].git];
    if (fresh)
        folder_walk(fresh, MOST_WALKED, note_origin, inquiry);
}

/* As find_twin, for an installed file that goes by the name of one in the checkouts. */
static char *find_namesake(const struct inquiry *inquiry, const struct used_file *file)
{
    OWNED char *name = name_of(file->path);
    const char *own = text_pairs_get(&inquiry->known->built, name);
    const struct used_file *user =
        file->user ? footprint_find(&inquiry->footprints[SIDE_REFERENCE], file->user) : NULL;
    bool matters = file->role == FILE_LIBRARY && inquiry->has_own_binary
                       ? user && !is_shared(inquiry, user)
                       : !inquiry->has_own_binary &&
                             (file->role == FILE_LIBRARY || access(file->path, X_OK) == 0);
    struct file_state state = {0};
    if (own && matters)
        file_state_update(&state, own);
    if (!is_made_by_run(inquiry, &state))
        return NULL;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct used_file *used = footprint_find(&inquiry->footprints[side], own);
        if (used && used->role != FILE_DATA)
            return NULL;
    }
    return format_text(
        "and not the %s that each built; name that by a path relative to the checkout", name);
}

/* The end of the path by which a script is imported: its name, after that of a Python package. */
static const char *module_of(const char *path)
{
    const char *name = strrchr(path, '/');
    OWNED char *mark = format_text("%.*s/__init__.py", (int)(name - path), path);
    return access(mark, F_OK) == 0 && name > path ? memrchr(path, '/', (size_t)(name - path))
                                                  : name;
}

/* Whether it lies with a script that both sides are told to run, as a harness's parts do. */
static bool is_beside_harness(const struct inquiry *inquiry, const char *path)
{
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files)
        if (file->is_named && file->role == FILE_SCRIPT && !text_equals(file->path, path) &&
            !path_is_systems(file->path) && is_shared(inquiry, file) &&
            strncmp(path, file->path, (size_t)(strrchr(file->path, '/') + 1 - file->path)) == 0)
            return true;
    return false;
}

/* The same for an installed module, where the sides' own differ and neither is used. Unless it is a
   copy of one, it may only share their name. */
static char *find_module(const struct inquiry *inquiry, const struct used_file *file, bool *is_sure)
{
    VECTOR_EACH (own, &inquiry->known->changed) {
        if (!text_ends_with(*own, strrchr(file->path, '/')) ||
            !text_equals(module_of(*own), module_of(file->path)))
            continue;
        OWNED char *twin = twin_of(inquiry->known, *own);
        enum side owner = owner_of(inquiry->known, *own);
        bool is_copy = !files_differ(file->path, *own) || !files_differ(file->path, twin);
        bool is_imported_so =
            pattern_find(PATTERN("\\A(?!.*/python[\\d.]++/(?!\\w++-packages/)).*\\.py\\z"),
                         SPAN_OF(file->path), NULL);
        if (footprint_find(&inquiry->footprints[owner], *own) ||
            footprint_find(&inquiry->footprints[!owner], twin) || !(is_copy || is_imported_so))
            continue;
        *is_sure &=
            is_copy && !inquiry->own_code_differs && !is_beside_harness(inquiry, file->path);
        return format_text("and not their own %s, which differ; put the checkout first in the "
                           "search path, by a path relative to it",
                           path_within(*own, inquiry->known->tops[owner]));
    }
    return NULL;
}

/* Builds both again, which leaves the file as it was, and sees what each does to it. */
static enum step rebuild(struct inquiry *inquiry, const struct used_file *file, const char **result,
                         struct error *error)
{
    struct text_pairs *results = &inquiry->known->rebuilt;
    if (!text_pairs_get(results, file->path)) {
        struct file_state states[SIDE_COUNT + 1] = {file->state};
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            enum step step =
                sides_build_side(inquiry->run, &inquiry->lane->run_launcher, side, error);
            if (step != STEP_DONE)
                return step;
            file_state_update(&states[side + 1], file->path);
        }
        bool both_write = !file_state_is_same_file(&states[0], &states[1]) &&
                          !file_state_is_same_file(&states[1], &states[2]);
        bool differs = states[1].inode && !text_equals(states[1].digest.hex, states[2].digest.hex);
        text_pairs_set(results, file->path,
                       differs      ? "differs"
                       : both_write ? "identical"
                                    : "one's");
    }
    *result = text_pairs_get(results, file->path);
    return STEP_DONE;
}

/* A harness may well be the same for both sides, if what it drives is not. */
static bool may_be_harness(const struct inquiry *inquiry, const struct used_file *file)
{
    if (file->role == FILE_SCRIPT)
        return inquiry->has_own_binary || (file->is_named && inquiry->has_own_code);
    return file->is_named && inquiry->has_own_binary;
}

#define OVERWRITTEN                                                                                \
    "since the second build overwrote the first; give each side a place of its own, as with "      \
    "$TARE_SIDE in the path"

static bool may_be_overwritten(const struct inquiry *inquiry, const struct used_file *file)
{
    const struct contract_side *sides = inquiry->run->contract->sides;
    const struct contrast *contrast = &inquiry->contrast;
    return sides[0].build && sides[1].build &&
           (contrast->revisions || contrast->builds || contrast->variables) &&
           is_made_by_run(inquiry, &file->state) &&
           owner_of(inquiry->known, file->path) == SIDE_COUNT;
}

static enum step examine(struct inquiry *inquiry, const struct used_file *file, struct error *error)
{
    bool is_harness = may_be_harness(inquiry, file);
    OWNED char *why = file->role == FILE_DATA ? NULL : find_twin(inquiry, file);
    const char *result = NULL;
    if (!why && may_be_overwritten(inquiry, file) && !is_harness) {
        enum step step = rebuild(inquiry, file, &result, error);
        if (step != STEP_DONE)
            return step;
    }
    inquiry->saw_identical_builds |= text_equals(result, "identical");
    if (text_equals(result, "differs"))
        why = copy_text(OVERWRITTEN);
    if (!why && file->role != FILE_DATA && !text_equals(result, "identical"))
        why = find_namesake(inquiry, file);
    bool is_sure = !is_harness;
    if (!why && file->role == FILE_SCRIPT && !text_equals(result, "identical"))
        why = find_module(inquiry, file, &is_sure);
    char **place = is_sure ? &inquiry->found->fault : &inquiry->found->doubt;
    if (why && !*place)
        *place = format_text("both sides %s %s, %s", file->role == FILE_DATA ? "read" : "run",
                             file->path, why);
    return STEP_DONE;
}

/* The shared code that is most likely meant to be the subject, or NULL. */
static const struct used_file *find_subject(const struct inquiry *inquiry, bool *is_one_sides)
{
    const struct used_file *best = NULL;
    int best_rank = 0;
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files) {
        bool is_sides = is_made_by_run(inquiry, &file->state) ||
                        owner_of(inquiry->known, file->path) != SIDE_COUNT;
        int rank = file->role == FILE_DATA ? 0
                   : is_sides              ? 3
                   : !path_is_systems(file->path)
                       ? 2
                       : file->role == FILE_PROGRAM &&
                             !pattern_find(PATTERN("/(?:ba|da)?sh\\z"), SPAN_OF(file->path), NULL);
        if (rank > best_rank && is_shared(inquiry, file)) {
            best = file;
            best_rank = rank;
        }
    }
    *is_one_sides = best_rank == 3;
    return best;
}

/* Where neither side ran code of its own. A hook may have put a side's code out of sight, as into a
   server or a container, and so may anything that the commands are told. */
static void explain_likeness(const struct inquiry *inquiry)
{
    const struct contract_side *sides = inquiry->run->contract->sides;
    const struct contrast *contrast = &inquiry->contrast;
    struct sameness *found = inquiry->found;
    bool is_one_sides;
    const struct used_file *subject = find_subject(inquiry, &is_one_sides);
    bool is_observed = inquiry->footprints[0].is_observed && inquiry->footprints[1].is_observed;
    bool has_hook = inquiry->cell->setup || inquiry->cell->prepare;
    bool may_differ = has_hook || contrast->has_other_variables;
    bool has_build = sides[0].build || sides[1].build;
    const char *path = subject ? subject->path : "the same command";
    bool is_sure = is_observed && subject && !may_differ;
    char *text = NULL;
    if (contrast->commands || inquiry->saw_identical_builds)
        return;
    if (contrast->revisions && is_one_sides) {
        text = format_text("both sides run %s, and no code of their own checkouts; build into the "
                           "checkout, and name the program by a path relative to it",
                           path);
        is_sure =
            !may_differ && (!inquiry->has_own_file || is_made_by_run(inquiry, &subject->state));
    } else if (inquiry->has_own_file) {
        return;
    } else if (contrast->revisions && !has_hook) {
        text = format_text("both sides run %s, and use nothing of their own checkouts; name the "
                           "program by a path relative to the checkout",
                           path);
        is_sure = is_sure && (has_build || !path_is_systems(path));
    } else if (contrast->builds && !has_hook) {
        text =
            format_text("the sides' builds differ, but both run %s and nothing of their own; give "
                        "each side a place of its own, as with $TARE_SIDE in the path",
                        path);
        is_sure = is_sure && sides[0].build && sides[1].build;
    } else if (contrast->search_variable && is_observed && !may_differ) {
        text =
            format_text("the sides differ in %s, but both run %s with the very same files; check "
                        "that its folders exist, and that nothing comes before them",
                        contrast->search_variable, path);
    }
    char **place = is_sure ? &found->fault : &found->doubt;
    if (text)
        replace_text(place, text);
    free(text);
}

/* A hook may find its work done by the other side's. It may also have set up something out of
   sight, unless it made the very program that both run. */
static void check_placements(const struct inquiry *inquiry)
{
    bool is_one_sides;
    const struct used_file *subject = find_subject(inquiry, &is_one_sides);
    if (!subject || path_is_systems(subject->path) || inquiry->has_own_file ||
        !inquiry->footprints[0].is_observed || !inquiry->footprints[1].is_observed)
        return;
    bool is_made_for_both =
        inquiry->run->contract->sides[SIDE_CANDIDATE].build ||
        (inquiry->cell->setup && !inquiry->contrast.setups && inquiry->contrast.prepares);
    char **place = is_one_sides && !is_made_for_both && !inquiry->contrast.has_other_variables
                       ? &inquiry->found->fault
                       : &inquiry->found->doubt;
    if (!*place)
        *place = format_text("the sides' hooks differ, but both run %s with the very same files; a "
                             "hook may have found nothing to do, so have it clean first",
                             subject->path);
}

/* One input for both sides is usual, but not where it is all that the change changed, nor where it
   is a source that the command compiles. */
static void check_shared_inputs(const struct inquiry *inquiry)
{
    const struct footprint *used = &inquiry->footprints[SIDE_REFERENCE];
    bool uses_own_checkout = false;
    VECTOR_EACH (file, &used->files)
        uses_own_checkout |= file->is_seen &&
                             owner_of(inquiry->known, file->path) == SIDE_REFERENCE &&
                             !is_directory(file->path);
    VECTOR_EACH (file, &used->files) {
        bool is_source = path_is_source(file->path);
        char **place = is_source && !uses_own_checkout && used->is_observed
                           ? &inquiry->found->fault
                           : &inquiry->found->doubt;
        bool is_input = inquiry->has_own_file && file->role == FILE_DATA && !file->is_written &&
                        (!inquiry->own_code_differs ||
                         (is_source && !inquiry->run->contract->sides[0].build)) &&
                        !is_directory(file->path) && is_shared(inquiry, file);
        OWNED char *why = is_input && !*place ? find_twin(inquiry, file) : NULL;
        if (why)
            *place = format_text("both sides read %s, %s", file->path, why);
    }
}

/* A change that shrinks the workload looks faster. */
static void check_edited_inputs(const struct inquiry *inquiry)
{
    OWNED char *input = prepared_input_path(inquiry->run, inquiry->cell);
    OWNED char *real = input ? realpath(input, NULL) : NULL;
    VECTOR_EACH (file, &inquiry->footprints[SIDE_CANDIDATE].files) {
        bool is_input = text_equals(file->path, real);
        if (inquiry->found->doubt || file->role != FILE_DATA || file->is_written ||
            !(is_input || (file->is_named && file->is_seen)) || is_directory(file->path) ||
            path_is_source(file->path) || is_made_by_run(inquiry, &file->state))
            continue;
        OWNED char *twin = twin_of(inquiry->known, file->path);
        if (!twin || !files_differ(file->path, twin))
            continue;
        enum side owner = owner_of(inquiry->known, file->path);
        const char *name = path_within(file->path, inquiry->known->tops[owner]);
        if (is_input)
            inquiry->found->doubt = format_text(
                "the change edits the input %s; both sides read the %s's", name, side_names[owner]);
        else if (inquiry->own_code_differs &&
                 footprint_find(&inquiry->footprints[SIDE_REFERENCE], twin))
            inquiry->found->doubt = format_text(
                "the change edits %s, and each side reads its own, so their work may differ; for "
                "one workload, make it the cell's `input`",
                name);
    }
}

/* Identical programs may have been copied or unpacked from one file that both builds wrote. */
static enum step examine_origins(struct inquiry *inquiry, size_t cell, struct error *error)
{
    SCOPED(footprint) named = {0};
    struct setting setting = prepared_setting(inquiry->run, inquiry->cell, SIDE_REFERENCE);
    footprint_add_named(&named, inquiry->cell->setup, &setting);
    footprint_add_named(&named, inquiry->cell->prepare, &setting);
    footprint_add_named(&named, contract_command(inquiry->run->contract, cell, SIDE_REFERENCE),
                        &setting);
    text_pairs_free(&setting.environment);
    footprint_settle(&named);
    enum step step = STEP_DONE;
    VECTOR_EACH (file, &named.files) {
        const char *result = NULL;
        if (step == STEP_DONE && !inquiry->found->fault && may_be_overwritten(inquiry, file) &&
            !is_directory(file->path))
            step = rebuild(inquiry, file, &result, error);
        if (text_equals(result, "differs"))
            inquiry->found->fault = format_text("both sides take %s, " OVERWRITTEN, file->path);
    }
    return step;
}

/* Two commands that differ only in the folder of one program, where both lead to one file. */
static void check_aliases(const struct inquiry *inquiry, size_t cell)
{
    SCOPED(text_list) a = {0};
    SCOPED(text_list) b = {0};
    (void)command_split(contract_command(inquiry->run->contract, cell, SIDE_REFERENCE), &a);
    (void)command_split(contract_command(inquiry->run->contract, cell, SIDE_CANDIDATE), &b);
    bool is_one_sides;
    const struct used_file *subject = find_subject(inquiry, &is_one_sides);
    if (!subject || !a.count || a.count != b.count || text_equals(a.items[0], b.items[0]) ||
        inquiry->has_own_file || inquiry->contrast.variables || inquiry->cell->prepare ||
        inquiry->cell->setup)
        return;
    for (size_t i = 1; i < a.count; i++)
        if (!text_equals(a.items[i], b.items[i]))
            return;
    struct error ignored;
    const char *folder = inquiry->run->sides[SIDE_CANDIDATE].folder;
    OWNED char *first = command_find_program(a.items[0], folder, NULL, &ignored);
    OWNED char *real = first ? realpath(first, NULL) : NULL;
    if (!real || !footprint_find(&inquiry->footprints[SIDE_CANDIDATE], real))
        return;
    /* Under two names, one file may be two programs, as xz and unxz are. */
    bool has_one_name = strchr(a.items[0], '/') && strchr(b.items[0], '/') &&
                        text_equals(strrchr(a.items[0], '/'), strrchr(b.items[0], '/'));
    bool is_respelt = text_ends_with(a.items[0], b.items[0] + strspn(b.items[0], ".")) ||
                      text_ends_with(b.items[0], a.items[0] + strspn(a.items[0], "."));
    *(has_one_name && !is_respelt ? &inquiry->found->fault : &inquiry->found->doubt) =
        format_text("%s and %s are one file, %s", a.items[0], b.items[0], real);
}

enum step sameness_find(const struct prepared_run *run, struct lane *lane, struct origins *known,
                        size_t cell, const struct footprint footprints[SIDE_COUNT],
                        struct sameness *found, struct error *error)
{
    struct inquiry inquiry = {run,           lane,
                              known,         &run->contract->cells.items[cell],
                              footprints,    contrast_of(run, cell),
                              .found = found};
    const struct contrast *contrast = &inquiry.contrast;
    learn_origins(&inquiry);
    survey(&inquiry);
    enum step step;
    VECTOR_EACH (file, &footprints[SIDE_REFERENCE].files) {
        bool is_input = file->role == FILE_DATA &&
                        (inquiry.has_own_file || file->is_written || is_directory(file->path));
        step = found->fault || is_input || !is_shared(&inquiry, file)
                   ? STEP_DONE
                   : examine(&inquiry, file, error);
        if (step != STEP_DONE)
            return step;
    }
    step = inquiry.has_own_code && !inquiry.own_code_differs
               ? examine_origins(&inquiry, cell, error)
               : STEP_DONE;
    if (step != STEP_DONE)
        return step;
    check_edited_inputs(&inquiry);
    check_shared_inputs(&inquiry);
    if (!found->fault && !inquiry.has_own_code)
        explain_likeness(&inquiry);
    if (contrast->placements)
        check_placements(&inquiry);
    inquiry_check_builds(&inquiry, cell);
    if ((step = leftovers_check(&inquiry, error)) != STEP_DONE)
        return step;
    if (!found->fault && !found->doubt)
        found->doubt = contrast_find_hidden_run(run, cell, &(bool){false});
    if (!found->fault && !found->doubt)
        check_aliases(&inquiry, cell);
    if (found->fault)
        replace_text(&found->doubt, NULL);
    if (found->fault || found->doubt)
        return STEP_DONE;
    bool is_built = contrast->revisions || contrast->builds || contrast->setups;
    if (inquiry.saw_identical_builds ||
        (is_built && inquiry.has_own_code && !inquiry.own_code_differs))
        found->remark = copy_text("The two sides' programs came out identical");
    else if (!is_built && !contrast->commands && !contrast->variables && !inquiry.has_own_file)
        found->remark = copy_text("A command was compared with itself");
    return STEP_DONE;
}

void origins_free(struct origins *known)
{
    free(known->tops[SIDE_REFERENCE]);
    free(known->tops[SIDE_CANDIDATE]);
    text_pairs_free(&known->built);
    text_list_free(&known->changed);
    text_pairs_free(&known->rebuilt);
    free(known->fresh_top);
    git_release_worktrees(&known->worktrees, false);
}
