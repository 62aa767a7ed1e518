/* Gets each side ready to run, and says what it is. */
#include "runner/prepare/sides.h"

#include "os/clocks.h"
#include "os/files.h"
#include "os/remove.h"
#include "os/seconds.h"
#include "process/command_line.h"
#include "rundir/journal.h"
#include "runner/prepare/borrowing.h"
#include "runner/prepare/revisions.h"
#include "util/file.h"
#include "values/heap_values.h"

char *sides_resolve(const struct run_request *request, enum side side, struct error *error)
{
    const struct contract_side *sides = request->contract->sides;
    OWNED char *commit = git_resolve(request->folder, sides[side].git, error);
    bool ok = commit &&
              (side == SIDE_CANDIDATE || git_check_current(request->folder, sides[side].git, commit,
                                                           sides[SIDE_CANDIDATE].git, error));
    if (!ok)
        error_prefix(error, "%s", side_names[side]);
    return ok ? copy_text(commit) : NULL;
}

/* Clears `*built` unless the earlier run's worktree is still there. */
static bool check_out_side(struct prepared_run *run, const struct builder *builder, enum side side,
                           struct record *record, bool *built, struct error *error)
{
    char **commit = &record->provenance.subjects[side].revision;
    const char *revision = run->contract->sides[side].git;
    const char *folder = run->request->folder;
    if (!revision) {
        OWNED char *stray = run->contract->sides[!side].git ? git_stray_submodule(folder) : NULL;
        if (stray)
            record_warn(record,
                        "the %s's submodule %s is not at the commit that it pins, and is measured "
                        "as it is; "
                        "if that is not meant, run: git submodule update",
                        side_names[side], stray);
        run->sides[side].folder = copy_text(folder);
        return true;
    }
    if (!(*commit = sides_resolve(run->request, side, error)))
        return false;
    if (run->request->built_in[side]) {
        run->sides[side].folder = copy_text(run->request->built_in[side]);
        *built = true;
        return true;
    }
    revisions_check_side(run->request, side, *commit, record);
    OWNED char *path = format_text("%s/%s", builder->parent, side_names[side]);
    OWNED char *title = git_title(folder, *commit);
    OWNED char *key = format_text(REMARK_SETTING "%s.commit", side_names[side]);
    OWNED char *remark = format_text("The %s is %s", side_names[side], title);
    text_pairs_set(&record->settings, key, remark);
    *built &= is_directory(path);
    if (!*built) {
        progress_say(builder->progress, "Checking out %.12s (%s) as the %s:%s", *commit, revision,
                     side_names[side], title + strcspn(title, " "));
        directory_remove(path);
        run->has_new_worktree = true;
    }
    run->sides[side].folder =
        git_add_worktree(&run->worktrees, folder, *commit, path, *built, error);
    return run->sides[side].folder || fail_within(error, "%s", side_names[side]);
}

enum step sides_build_side(const struct prepared_run *run, struct launcher *launcher,
                           enum side side, struct error *error)
{
    struct setting setting = prepared_setting(run, NULL, side);
    enum step step =
        hook_run(launcher, HOOK_BUILD, run->contract->sides[side].build, &setting, error);
    text_pairs_free(&setting.environment);
    if (step == STEP_FAILED)
        error_prefix(error, "the %s's build failed", side_names[side]);
    return step == STEP_FAILED ? STEP_ERROR : step;
}

/* A watched build may fail for want of a privilege, so it is tried again. If that fails too, the
   first failure tells more, since the second began with its leavings. */
static enum step build_first(struct prepared_run *run, const struct builder *builder,
                             enum side side, struct error *error)
{
    struct error watched = {""};
    enum step step = borrowing_watch_build(run, side, builder->scratch, &watched);
    if (step == STEP_FAILED)
        step = sides_build_side(run, builder->launcher, side, error);
    if (step == STEP_ERROR && *watched.message)
        error_set(error, "the %s's build failed: %s", side_names[side], watched.message);
    return step;
}

/* A file's time may lag the clock by a tick. */
static double mark_time(void)
{
    double now = (double)unix_ns() / 1e9;
    sleep_milliseconds(11);
    return now;
}

/* Whether the sides' folders have one commit checked out, as a build may have done itself. */
static bool have_one_commit(const struct prepared_run *run)
{
    SCOPED(buffer) a = {0};
    SCOPED(buffer) b = {0};
    struct error ignored;
    return git(run->sides[SIDE_REFERENCE].folder, &a, &ignored, "rev-parse", "HEAD") &&
           git(run->sides[SIDE_CANDIDATE].folder, &b, &ignored, "rev-parse", "HEAD") &&
           text_equals(a.data, b.data);
}

enum step sides_build(struct prepared_run *run, const struct builder *builder,
                      struct record *record, struct error *error)
{
    enum side first = contract_first_side(run->contract);
    bool built[SIDE_COUNT] = {builder->resumes, builder->resumes};
    for (enum side side = first; side < SIDE_COUNT; side++)
        if (!check_out_side(run, builder, side, record, &built[side], error))
            return STEP_ERROR;
    revisions_check_pair(run, record);
    if (run->contract->rule->compares)
        run->built_after = builder->resumes ? builder->began_at : mark_time();
    bool should_differ = run->worktrees.made.count && run->contract->rule->compares &&
                         !run->contract->allow_same && !have_one_commit(run);
    enum step step = STEP_DONE;
    for (enum side side = first; side < SIDE_COUNT && step == STEP_DONE; side++) {
        const char *command = run->contract->sides[side].build;
        if (!command || built[side])
            continue;
        progress_say(builder->progress, "Building the %s: %s", side_names[side], command);
        step = build_first(run, builder, side, error);
    }
    if (step != STEP_DONE || !should_differ || !have_one_commit(run))
        return step;
    error_set(error, "a build checked out a revision itself, and left both sides at one commit; "
                     "leave that to tare; " ALLOW_SAME_HINT);
    return STEP_ERROR;
}

struct search {
    const struct prepared_run *run;
    enum side side;
    struct subject *subject;
    struct text_pairs *settings;
};

/* By the names that it imports, which lie near a program's start. */
static bool calls_sockets(const char *path)
{
    enum { IMPORTS_BYTES = 256 << 10 };
    OWNED char *start = allocate(IMPORTS_BYTES, 1);
    struct span text = {start, file_read_once(path, start, IMPORTS_BYTES)};
    return pattern_find(PATTERN("\\0(?:send(?:to|m?msg)?|recv(?:from|m?msg)?|splice)\\0"), text,
                        NULL);
}

/* The first executable that is found stands for the side. */
static void note_executable(const struct search *search, const char *word)
{
    const struct contract_side *side = &search->run->contract->sides[search->side];
    OWNED char *key = format_text(EXECUTABLE_SETTING "%s.%s", side_names[search->side], word);
    struct error ignored;
    struct digest digest;
    OWNED char *path = text_pairs_get(search->settings, key)
                           ? NULL
                           : command_find_program(word, search->run->sides[search->side].folder,
                                                  text_pairs_get(&side->env, "PATH"), &ignored);
    if (path && digest_file(path, &digest, &ignored)) {
        if (!search->run->contract->heap && calls_sockets(path))
            text_pairs_set(search->settings, SOCKETS_SETTING, "used, and not counted");
        text_pairs_set(search->settings, key, digest.hex);
        if (!search->subject->executable) {
            search->subject->executable = copy_text(strchr(word, '/') ? word : path);
            search->subject->executable_sha256 = copy_text(digest.hex);
        }
    }
}

/* Its program, and any other word that is the path of an executable. */
static void search_command(const struct search *search, const char *command)
{
    SCOPED(text_list) words = {0};
    (void)command_split(command ? command : "", &words);
    bool is_program = true;
    VECTOR_EACH (word, &words) {
        if (is_program && (text_equals(*word, "exec") || strchr(*word, '=')))
            continue;
        if (is_program || strchr(*word, '/'))
            note_executable(search, *word);
        is_program = false;
    }
}

static void search_variables(const struct search *search, const struct text_pairs *variables)
{
    VECTOR_EACH (variable, variables)
        if (strchr(variable->value, '/'))
            note_executable(search, variable->value);
}

static void search_side(const struct search *search)
{
    const struct contract *contract = search->run->contract;
    search_variables(search, &contract->sides[search->side].env);
    VECTOR_EACH (service, &contract->services) {
        search_variables(search, &service->env);
        search_command(search, service->start);
    }
    for (size_t i = 0; i < contract->cells.count; i++) {
        search_command(search, contract_command(contract, i, search->side));
        search_variables(search, &contract->cells.items[i].env);
    }
}

/* NULL where the cells have different ones. */
static const char *only_command(const struct contract *contract, enum side side)
{
    const char *command = contract_command(contract, 0, side);
    for (size_t i = 1; i < contract->cells.count; i++)
        if (!text_equals(command, contract_command(contract, i, side)))
            return NULL;
    return command;
}

void sides_describe(const struct prepared_run *run, struct subject subjects[SIDE_COUNT],
                    struct text_pairs *settings)
{
    const struct contract *contract = run->contract;
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++) {
        const struct contract_side *written = &contract->sides[side];
        struct subject *subject = &subjects[side];
        replace_text(&subject->label, written->label ? written->label : written->git);
        replace_text(&subject->command, only_command(contract, side));
        replace_text(&subject->image, written->image);
        replace_text(&subject->image_digest, written->image_digest);
        /* The working tree is taken to be what is tested; the reference could be anything. */
        if (!written->git && side == SIDE_CANDIDATE)
            git_describe(run->sides[side].folder, subject);
        search_side(&(struct search){run, side, subject, settings});
    }
    const struct subject *candidate = &subjects[SIDE_CANDIDATE];
    if (candidate->revision && !candidate->dirty &&
        text_equals(candidate->revision, subjects[SIDE_REFERENCE].revision))
        text_pairs_set(settings, REMARK_SETTING "candidate.commit",
                       "The candidate is that same commit, with no tracked file changed");
}
