/* Gets each side ready to run, and says what it is. */
#include "runner/sides.h"

#include "process/command_line.h"
#include "util/file.h"

static bool check_out_side(struct session *session, enum side side, const char *parent, bool built,
                           struct error *error)
{
    const char *revision = session->contract->sides[side].git;
    const char *folder = session->plan->folder;
    if (!revision) {
        session->folders[side] = copy_text(folder);
        return true;
    }
    char **commit = &session->record->provenance.subjects[side].revision;
    if (!(*commit = git_resolve(folder, revision, error)))
        return fail_within(error, "%s", side_names[side]);
    char *path = format_text("%s/%s", parent, side_names[side]);
    bool reuse = built && is_directory(path);
    if (!reuse) {
        progress_say(&session->progress, "Checking out %.12s (%s) as the %s", *commit, revision,
                     side_names[side]);
        directory_remove(path);
    }
    session->folders[side] =
        git_add_worktree(&session->worktrees, folder, *commit, path, reuse, error);
    session->is_built[side] = reuse;
    free(path);
    return session->folders[side] || fail_within(error, "%s", side_names[side]);
}

static enum step build_side(struct session *session, enum side side, struct error *error)
{
    const char *command = session->contract->sides[side].build;
    if (!command || session->is_built[side])
        return STEP_DONE;
    progress_say(&session->progress, "Building the %s: %s", side_names[side], command);
    struct setting setting = session_setting(session, NULL, side);
    char *name = format_text("the %s's build failed", side_names[side]);
    enum step step =
        session_run_hook(session, &session->run_launcher, name, command, &setting, error);
    free(name);
    text_pairs_free(&setting.environment);
    return step == STEP_FAILED ? STEP_ERROR : step;
}

enum step sides_build(struct session *session, const char *parent, bool built, struct error *error)
{
    enum side first = contract_first_side(session->contract);
    for (enum side side = first; side < SIDE_COUNT; side++) {
        session->is_built[side] = built;
        if (!check_out_side(session, side, parent, built, error))
            return STEP_ERROR;
    }
    enum step step = STEP_DONE;
    for (enum side side = first; side < SIDE_COUNT && step == STEP_DONE; side++)
        step = build_side(session, side, error);
    return step;
}

struct search {
    const struct session *session;
    enum side side;
    struct subject *subject;
    struct text_pairs *settings;
};

/* The first executable that is found stands for the side. */
static void note_executable(const struct search *search, const char *word)
{
    const struct contract_side *side = &search->session->contract->sides[search->side];
    char *key = format_text(EXECUTABLE_SETTING "%s.%s", side_names[search->side], word);
    struct error ignored;
    struct digest digest;
    char *path = text_pairs_get(search->settings, key)
                     ? NULL
                     : command_find_program(word, search->session->folders[search->side],
                                            text_pairs_get(&side->env, "PATH"), &ignored);
    if (path && digest_file(path, &digest, &ignored)) {
        text_pairs_set(search->settings, key, digest.hex);
        if (!search->subject->executable) {
            search->subject->executable = copy_text(strchr(word, '/') ? word : path);
            search->subject->executable_sha256 = copy_text(digest.hex);
        }
    }
    free(path);
    free(key);
}

/* Its program, and any other word that is the path of an executable. */
static void search_command(const struct search *search, const char *command)
{
    struct text_list words = {0};
    (void)command_split(command ? command : "", &words);
    bool is_program = true;
    VECTOR_EACH (word, &words) {
        if (is_program && (text_equals(*word, "exec") || strchr(*word, '=')))
            continue;
        if (is_program || strchr(*word, '/'))
            note_executable(search, *word);
        is_program = false;
    }
    text_list_free(&words);
}

static void search_variables(const struct search *search, const struct text_pairs *variables)
{
    VECTOR_EACH (variable, variables)
        if (strchr(variable->value, '/'))
            note_executable(search, variable->value);
}

static void search_side(const struct search *search)
{
    const struct contract *contract = search->session->contract;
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

void sides_describe(const struct session *session, struct subject subjects[SIDE_COUNT],
                    struct text_pairs *settings)
{
    const struct contract *contract = session->contract;
    for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++) {
        const struct contract_side *written = &contract->sides[side];
        struct subject *subject = &subjects[side];
        replace_text(&subject->label, written->label ? written->label : written->git);
        replace_text(&subject->command, only_command(contract, side));
        replace_text(&subject->image, written->image);
        replace_text(&subject->image_digest, written->image_digest);
        /* The working tree is taken to be what is tested; the reference could be anything. */
        if (!written->git && side == SIDE_CANDIDATE)
            git_describe(session->folders[side], subject);
        search_side(&(struct search){session, side, subject, settings});
    }
}
