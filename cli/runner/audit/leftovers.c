/* A build in place may be stale in many ways: a missing dependency, other flags, a cached option, a
   step that failed unseen. None is looked for. The same sources are built from nothing instead, and
   must give the same code. */
#include "runner/audit/leftovers.h"

#include <sys/stat.h>

#include "git/copy.h"
#include "runner/audit/machine_code.h"
#include "runner/prepare/sides.h"
#include "util/file.h"

struct survey {
    const struct inquiry *inquiry;
    enum side side;                  /* that is built in place */
    const char *top;                 /* of its checkout */
    const char *walked;              /* the top of another */
    char *leftover;                  /* the first that was found */
    bool has_new_product;            /* of the candidate's build, where both sides use one folder */
    const struct used_file *program; /* the reference's, there */
};

static char *find_in_place(const struct survey *survey, const char *path)
{
    return format_text("%s/%s", survey->top, path_within(path, survey->walked));
}

/* 0 if it is not there. */
static double changed_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? file_time(status.st_ctim) : 0;
}

static bool is_older_than_run(const struct survey *survey, const char *path)
{
    double time = changed_at(path);
    return time > 0 && time <= survey->inquiry->run->built_after;
}

static bool is_product(const struct survey *survey, const char *path)
{
    return changed_at(path) > survey->inquiry->run->built_after && has_machine_code(path);
}

static void note_kept_product(void *context, const char *path)
{
    struct survey *survey = context;
    if (survey->leftover)
        return;
    OWNED char *own = find_in_place(survey, path);
    /* Cleaning often spares a generated source, such as config.h. */
    bool is_generated = !survey->inquiry->own_code_differs && path_is_source(path) &&
                        changed_at(path) > survey->inquiry->run->built_after;
    if ((is_generated || is_product(survey, path)) && is_older_than_run(survey, own))
        survey->leftover = copy_text(own);
}

/* And no product, as the other side's build shows. */
static bool is_new_source(const void *context, const char *path)
{
    const struct inquiry *inquiry = context;
    OWNED char *twin = twin_of(inquiry->known, path);
    return twin && changed_at(twin) <= inquiry->run->built_after && !has_machine_code(path) &&
           !pattern_find(PATTERN("/CMakeFiles/|\\.(?:a|d)\\z"), SPAN_OF(path), NULL);
}

/* The side's own build then runs again, in case this one has copied something out of its folder. */
static enum step build_afresh(struct survey *survey, struct error *error)
{
    const struct inquiry *inquiry = survey->inquiry;
    struct origins *known = inquiry->known;
    struct launcher *launcher = &inquiry->lane->run_launcher;
    const char *build = inquiry->run->contract->sides[survey->side].build;
    progress_say(known->progress, "Building the %s from nothing too, to check that %s is not stale",
                 side_names[survey->side], path_within(survey->leftover, survey->top));
    /* Code that holds the length of its folder's name must differ from the other worktree's. */
    bool is_as_long = strlen(inquiry->lane->files) + strlen("/fresh") == strlen(survey->walked);
    OWNED char *path = format_text("%s/fresh%s", inquiry->lane->files, is_as_long ? "er" : "");
    struct setting setting = prepared_setting(inquiry->run, NULL, survey->side);
    OWNED char *folder = git_copy_working_tree(&known->worktrees, setting.folder, path,
                                               is_new_source, inquiry, error);
    setting.folder = folder;
    enum step step = folder ? hook_run(launcher, HOOK_BUILD, build, &setting, error) : STEP_FAILED;
    text_pairs_free(&setting.environment);
    if (step == STEP_DONE)
        survey->walked = known->fresh_top = realpath(path, NULL);
    else if (step != STEP_FAILED)
        return step;
    else if (!inquiry->found->doubt)
        inquiry->found->doubt = format_text(
            "the %s's build kept %s, which may be stale, and fails in a fresh checkout: %s",
            side_names[survey->side], survey->leftover, error->message);
    return sides_build_side(inquiry->run, launcher, survey->side, error);
}

static void report(const struct survey *survey, const char *path, bool is_sure, const char *how)
{
    char **place = is_sure ? &survey->inquiry->found->fault : &survey->inquiry->found->doubt;
    if (!*place)
        *place =
            format_text("the %s's %s %s stale, since its sources give %s in a fresh checkout; "
                        "remove what earlier builds left and any settings that git ignores, or "
                        "commit and give --%sgit HEAD",
                        side_names[survey->side], path, is_sure ? "is" : "may be", how,
                        survey->side == SIDE_CANDIDATE ? "candidate-" : "");
}

/* Sound code may differ by its folder, time or branch. The other side's, which was also built from
   nothing, in a third place, shows where it does not. */
static void compare_code(const struct survey *survey, const char *own_path, const char *fresh_path)
{
    OWNED char *other_path = twin_of(survey->inquiry->known, own_path);
    struct machine_code own = machine_code_read(own_path, survey->top);
    struct machine_code fresh = machine_code_read(fresh_path, NULL);
    struct machine_code other = machine_code_read(other_path, NULL);
    /* Data alone differs in a stamp of the commit too, which is often an object by itself. */
    if (own.hash && fresh.hash && own.loaded == other.loaded && own.loaded != fresh.loaded)
        report(survey, own_path, !text_ends_with(own_path, ".o") || own.hash != fresh.hash,
               "other code");
    bool is_resized = own.size != fresh.size;
    if (!own.hash || !fresh.hash || own.hash == fresh.hash ||
        (!is_resized && own.layout != fresh.layout))
        return;
    bool misses_edit = own.hash == other.hash;
    bool is_made_otherwise = fresh.hash == other.hash;
    if (misses_edit || is_made_otherwise ||
        (!own.has_text && (is_resized || is_older_than_run(survey, own_path))))
        report(survey, own_path, misses_edit || (is_made_otherwise && is_resized), "other code");
}

/* An object shows a change that a linked program may hide, where paths have moved its data. */
static void compare_object(void *context, const char *path)
{
    OWNED char *own = find_in_place(context, path);
    if (text_ends_with(path, ".o"))
        compare_code(context, own, path);
}

static void compare_programs(const struct survey *survey)
{
    const struct inquiry *inquiry = survey->inquiry;
    VECTOR_EACH (file, &inquiry->footprints[survey->side].files) {
        if (file->role < FILE_LIBRARY || owner_of(inquiry->known, file->path) != survey->side)
            continue;
        OWNED char *fresh =
            format_text("%s/%s", inquiry->known->fresh_top, path_within(file->path, survey->top));
        OWNED char *twin = twin_of(inquiry->known, file->path);
        if (access(fresh, F_OK) == 0)
            compare_code(survey, file->path, fresh);
        else if (!inquiry->cell->setup && !inquiry->cell->prepare &&
                 is_older_than_run(survey, file->path) && is_product(survey, twin))
            report(survey, file->path, true, "no such file");
    }
}

/* A script, a bundle or data that the side uses, which its build kept, and which is just as the
   other side's build made it. */
static bool is_kept_as_the_others(const struct survey *survey, const struct used_file *file)
{
    const struct inquiry *inquiry = survey->inquiry;
    OWNED char *twin = owner_of(inquiry->known, file->path) == survey->side
                           ? twin_of(inquiry->known, file->path)
                           : NULL;
    return twin && file->role < FILE_LIBRARY && file->is_seen && !file->is_written &&
           !inquiry->cell->setup && !inquiry->cell->prepare &&
           is_older_than_run(survey, file->path) && changed_at(twin) > inquiry->run->built_after &&
           !is_directory(twin) && !files_differ(twin, file->path);
}

static void compare_other_files(const struct survey *survey)
{
    VECTOR_EACH (file, &survey->inquiry->footprints[survey->side].files) {
        if (!is_kept_as_the_others(survey, file))
            continue;
        OWNED char *fresh = format_text("%s/%s", survey->inquiry->known->fresh_top,
                                        path_within(file->path, survey->top));
        if (files_differ(fresh, file->path))
            report(survey, file->path, true, "other contents");
    }
}

static void seek_leftover(struct survey *survey)
{
    const struct inquiry *inquiry = survey->inquiry;
    if (!inquiry->known->has_sought_leftovers && inquiry->has_own_binary) {
        folder_walk(survey->walked, MOST_WALKED, note_kept_product, survey);
        inquiry->known->has_sought_leftovers = true;
    }
    VECTOR_EACH (file, &inquiry->footprints[survey->side].files)
        if (!survey->leftover && is_kept_as_the_others(survey, file))
            survey->leftover = copy_text(file->path);
}

/* Cargo, Go and Bazel keep track of flags and dependencies themselves. A build that installs
   its product is not for running anywhere else. */
static enum step check_working_tree(const struct inquiry *inquiry, enum side side,
                                    struct error *error)
{
    struct origins *known = inquiry->known;
    struct survey survey = {inquiry, side, known->tops[side], .walked = known->tops[!side]};
    const char *build = inquiry->run->contract->sides[side].build;
    if (!build || !survey.top || !survey.walked ||
        pattern_find(
            PATTERN(
                "\\b(?:cargo|go|bazel) (?:build|test|bench)\\b|\\b(?:install|docker|podman)\\b"),
            SPAN_OF(build), NULL))
        return STEP_DONE;
    /* One fresh build serves every cell. */
    if (!known->worktrees.made.count)
        seek_leftover(&survey);
    enum step step = survey.leftover ? build_afresh(&survey, error) : STEP_DONE;
    if (step == STEP_DONE && known->fresh_top) {
        compare_programs(&survey);
        compare_other_files(&survey);
        if (survey.leftover)
            folder_walk(known->fresh_top, MOST_WALKED, compare_object, &survey);
    }
    free(survey.leftover);
    return step;
}

/* An object, or a copy of the program, that neither side runs. */
static void note_go_between(void *context, const char *path)
{
    struct survey *survey = context;
    const struct inquiry *inquiry = survey->inquiry;
    bool is_object = text_ends_with(path, ".o");
    if (footprint_find(&inquiry->footprints[SIDE_REFERENCE], path) ||
        footprint_find(&inquiry->footprints[SIDE_CANDIDATE], path) || !has_machine_code(path) ||
        (!is_object && files_differ(path, survey->program->path)))
        return;
    const char *build = inquiry->run->contract->sides[SIDE_CANDIDATE].build;
    OWNED char *copied = format_text("%s ", strrchr(path, '/') + 1);
    if (changed_at(path) > survey->program->state.changed_at)
        survey->has_new_product = true;
    else if (!is_older_than_run(survey, path) || (!is_object && strstr(build, copied)))
        replace_text(&survey->leftover, path);
}

/* Whether one program may rightly serve both, by its arguments or by a variable that it names. */
static bool is_told_apart_as_it_runs(const struct survey *survey, size_t cell)
{
    const struct contract *contract = survey->inquiry->run->contract;
    SCOPED(buffer) program = {0};
    (void)file_read(survey->program->path, MOST_FILE_BYTES, &program, &(struct error){""});
    for (enum side side = 0; side < SIDE_COUNT; side++)
        VECTOR_EACH (variable, &contract->sides[side].env)
            if (strlen(variable->key) > 2 &&
                text_has_word((struct span){buffer_text(&program), program.length}, variable->key))
                return true;
    return !text_equals(strchr(contract_command(contract, cell, SIDE_REFERENCE), ' '),
                        strchr(contract_command(contract, cell, SIDE_CANDIDATE), ' '));
}

/* Two builds in one folder may each give a name of their own to what only the first compiled. */
static void check_one_folder(const struct inquiry *inquiry)
{
    struct survey survey = {.inquiry = inquiry};
    VECTOR_EACH (file, &inquiry->footprints[SIDE_REFERENCE].files)
        if (file->role >= FILE_LIBRARY && !is_shared(inquiry, file) &&
            is_made_by_run(inquiry, &file->state))
            survey.program = file;
    const char *folder = inquiry->run->sides[SIDE_CANDIDATE].folder;
    OWNED char *top = realpath(folder ? folder : ".", NULL);
    size_t cell = (size_t)(inquiry->cell - inquiry->run->contract->cells.items);
    if (survey.program && top && !is_told_apart_as_it_runs(&survey, cell))
        folder_walk(top, MOST_WALKED, note_go_between, &survey);
    if (survey.leftover && !survey.has_new_product)
        inquiry->found->fault =
            format_text("the sides' builds differ, but the candidate's left %s as it found it, and "
                        "came out identical; clean before each build, or give each a folder of its "
                        "own, as with $TARE_SIDE in the path",
                        survey.leftover);
    free(survey.leftover);
}

enum step leftovers_check(const struct inquiry *inquiry, struct error *error)
{
    const struct contract_side *sides = inquiry->run->contract->sides;
    if (inquiry->found->fault || inquiry->run->built_after <= 0 || (sides[0].git && sides[1].git))
        return STEP_DONE;
    if (inquiry->contrast.revisions)
        return check_working_tree(
            inquiry, sides[SIDE_REFERENCE].git ? SIDE_CANDIDATE : SIDE_REFERENCE, error);
    if (inquiry->has_own_binary && sides[0].build && sides[1].build && !inquiry->own_code_differs &&
        (inquiry->contrast.builds || inquiry->contrast.variables))
        check_one_folder(inquiry);
    return STEP_DONE;
}
