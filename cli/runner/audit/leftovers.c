/* A build in place may be stale in many ways: a missing dependency, other flags, a cached option, a
   step that failed unseen. None is looked for. The same sources are built from nothing instead, and
   must give the same code. */
#include "runner/audit/leftovers.h"

#include <sys/stat.h>

#include "runner/audit/machine_code.h"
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
    return stat(path, &status) == 0
               ? (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9
               : 0;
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
    OWNED char *own = find_in_place(survey, path);
    if (!survey->leftover && is_product(survey, path) && is_older_than_run(survey, own))
        survey->leftover = copy_text(own);
}

static bool copy_file(const char *from, const char *to, struct error *error)
{
    SCOPED(buffer) contents = {0};
    struct stat status;
    OWNED char *folder = copy_bytes(to, (size_t)(strrchr(to, '/') - to));
    return lstat(from, &status) != 0 || !S_ISREG(status.st_mode) ||
           (file_read(from, MOST_FILE_BYTES, &contents, error) && directory_make(folder, error) &&
            file_write(to, &contents, error) &&
            (chmod(to, status.st_mode) == 0 || fail_errno(error, "can't copy %s", from)));
}

static void drop_if_deleted(void *context, const char *path)
{
    OWNED char *own = find_in_place(context, path);
    if (access(own, F_OK) != 0)
        (void)unlink(path);
}

/* Brings a worktree of HEAD to the state of the user's: their edits, and the sources that they have
   not yet added, but none that the other side's build is seen to generate. */
static bool copy_edits(struct survey *survey, struct error *error)
{
    SCOPED(buffer) tracked = {0};
    SCOPED(buffer) untracked = {0};
    bool ok =
        git(survey->top, &tracked, error, "ls-files", "--recurse-submodules", "-z") &&
        git(survey->top, &untracked, error, "ls-files", "--others", "--exclude-standard", "-z");
    folder_walk(survey->walked, MOST_WALKED, drop_if_deleted, survey);
    const struct buffer *lists[] = {&tracked, &untracked};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t at = 0; ok && at < lists[i]->length; at += strlen(lists[i]->data + at) + 1) {
            OWNED char *from = format_text("%s/%s", survey->top, lists[i]->data + at);
            OWNED char *to = format_text("%s/%s", survey->walked, lists[i]->data + at);
            OWNED char *twin = twin_of(survey->inquiry->known, from);
            bool is_wanted =
                lists[i] == &tracked || (path_is_source(from) && !strstr(from, "/CMakeFiles/") &&
                                         changed_at(twin) <= survey->inquiry->run->built_after);
            if (is_wanted && (access(to, F_OK) != 0 || files_differ(from, to)))
                ok = copy_file(from, to, error);
        }
    return ok;
}

static enum step build_afresh(struct survey *survey, struct error *error)
{
    const struct inquiry *inquiry = survey->inquiry;
    struct origins *known = inquiry->known;
    const char *build = inquiry->run->contract->sides[survey->side].build;
    progress_say(known->progress, "Building the %s from nothing too, since its build kept %s",
                 side_names[survey->side], path_within(survey->leftover, survey->top));
    OWNED char *path = format_text("%s/fresh", inquiry->lane->files);
    struct setting setting = prepared_setting(inquiry->run, NULL, survey->side);
    OWNED char *folder =
        git_add_worktree(&known->worktrees, setting.folder, "HEAD", path, false, error);
    setting.folder = folder;
    survey->walked = known->fresh_top = folder ? realpath(path, NULL) : NULL;
    enum step step =
        known->fresh_top && copy_edits(survey, error)
            ? hook_run(&inquiry->lane->run_launcher, HOOK_BUILD, build, &setting, error)
            : STEP_FAILED;
    text_pairs_free(&setting.environment);
    if (step != STEP_FAILED)
        return step;
    replace_text(&known->fresh_top, NULL);
    if (!inquiry->found->doubt)
        inquiry->found->doubt = format_text(
            "the %s's build kept %s, which may be stale, and fails in a fresh checkout: %s",
            side_names[survey->side], survey->leftover, error->message);
    return STEP_DONE;
}

static void refuse_stale(const struct survey *survey, const char *path, const char *how)
{
    if (!survey->inquiry->found->fault)
        survey->inquiry->found->fault =
            format_text("the %s's %s is stale, since its sources give %s in a fresh checkout; "
                        "remove what earlier builds left, or commit and give --%sgit HEAD",
                        side_names[survey->side], path, how,
                        survey->side == SIDE_CANDIDATE ? "candidate-" : "");
}

/* An object shows a change that a linked program may hide, where paths have moved its data. */
static void compare_object(void *context, const char *path)
{
    OWNED char *own = find_in_place(context, path);
    if (text_ends_with(path, ".o") && is_older_than_run(context, own) &&
        machine_code_differs(path, own))
        refuse_stale(context, own, "other code");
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
        if (machine_code_differs(fresh, file->path))
            refuse_stale(survey, file->path, "other code");
        else if (access(fresh, F_OK) != 0 && !inquiry->cell->setup && !inquiry->cell->prepare &&
                 is_older_than_run(survey, file->path) && is_product(survey, twin))
            refuse_stale(survey, file->path, "no such file");
    }
}

/* Cargo, Go and Bazel keep track of flags and dependencies themselves. */
static enum step check_working_tree(const struct inquiry *inquiry, enum side side,
                                    struct error *error)
{
    struct origins *known = inquiry->known;
    struct survey survey = {inquiry, side, known->tops[side], .walked = known->tops[!side]};
    const char *build = inquiry->run->contract->sides[side].build;
    if (!build || !survey.top || !survey.walked ||
        pattern_find(PATTERN("\\b(?:cargo|go|bazel) (?:build|test|bench|install)\\b"),
                     SPAN_OF(build), NULL))
        return STEP_DONE;
    if (!known->has_sought_leftovers)
        folder_walk(survey.walked, MOST_WALKED, note_kept_product, &survey);
    known->has_sought_leftovers = true;
    enum step step = survey.leftover ? build_afresh(&survey, error) : STEP_DONE;
    if (step == STEP_DONE && known->fresh_top)
        compare_programs(&survey);
    if (step == STEP_DONE && known->fresh_top && survey.leftover)
        folder_walk(known->fresh_top, MOST_WALKED, compare_object, &survey);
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
    if (survey.program && top)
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
    if (inquiry->found->fault || !inquiry->has_own_binary || inquiry->run->built_after <= 0 ||
        (sides[0].git && sides[1].git))
        return STEP_DONE;
    if (inquiry->contrast.revisions)
        return check_working_tree(
            inquiry, sides[SIDE_REFERENCE].git ? SIDE_CANDIDATE : SIDE_REFERENCE, error);
    if (sides[0].build && sides[1].build && !inquiry->own_code_differs &&
        (inquiry->contrast.builds || inquiry->contrast.variables))
        check_one_folder(inquiry);
    return STEP_DONE;
}
