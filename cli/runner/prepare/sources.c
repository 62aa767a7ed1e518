/* The sources of the sides that are built in place. Logs and results lie among them and change all
   the time, so a source is what git tracks, what is named like code, or what a build names. */
#include "runner/prepare/sources.h"

#include <sys/stat.h>
#include <unistd.h>

#include "runner/prepare/contrast.h"
#include "util/file.h"

/* Before a path: it differs from the commit; it is code; a hook might make it anew; it is an
   argument, which the trials themselves might write; a program might read it unasked. */
#define EDITED "edited "
#define CODE "code "
#define PRODUCT "product "
#define DATA "data "
#define SETTINGS "settings "
#define VARIABLE "variable "

enum { MOST_SCRIPT_BYTES = 1 << 16 };

struct inventory {
    struct text_pairs digests;
    const char *run_directory;
    struct name_table recorded; /* the paths of executables */
};

static void add_file(struct inventory *inventory, const char *kind, const char *path)
{
    struct file_state state = {0};
    if (path_within(path, inventory->run_directory) || strchr(path, '\n') ||
        name_table_find(&inventory->recorded, path, strlen(path)) != NAME_NOT_FOUND)
        return;
    file_state_update(&state, path);
    OWNED char *key = format_text("%s%s", kind, path);
    text_pairs_set(&inventory->digests, key, state.inode ? state.digest.hex : "gone");
}

static void add_if_code(void *inventory, const char *path)
{
    if (path_is_source(path))
        add_file(inventory, CODE, path);
    else if (((struct inventory *)inventory)->run_directory && access(path, X_OK) == 0 &&
             !is_directory(path))
        add_file(inventory, PRODUCT, path);
}

static bool are_settings(const char *path)
{
    return pattern_find(PATTERN("\\.(?:ya?ml|toml|ini|co?nf|cfg|env|properties)\\z"), SPAN_OF(path),
                        NULL);
}

static void add_listed(struct inventory *inventory, const char *top, const struct buffer *names,
                       bool are_edited)
{
    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1) {
        OWNED char *path = format_text("%s/%s", top, names->data + at);
        if (are_edited)
            add_file(inventory, EDITED, path);
        else if (inventory->run_directory && are_settings(path))
            add_file(inventory, SETTINGS, path);
        else
            add_if_code(inventory, path);
    }
}

/* Such as config.mk. An ignored folder holds products, and so may a build make any of these. */
static void add_ignored(struct inventory *inventory, const char *top)
{
    SCOPED(buffer) names = {0};
    (void)git(top, &names, &(struct error){""}, "ls-files", "--others", "--ignored",
              "--exclude-standard", "--directory", "-z");
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        OWNED char *path = format_text("%s/%s", top, names.data + at);
        if (path_is_source(path))
            add_file(inventory, DATA, path);
        else if (inventory->run_directory && are_settings(path))
            add_file(inventory, SETTINGS, path);
    }
}

/* The commit, which the record has, stands for all that git calls unchanged. */
static void add_folder(struct inventory *inventory, const char *folder)
{
    SCOPED(buffer) edited = {0};
    SCOPED(buffer) untracked = {0};
    struct error ignored;
    OWNED char *top = git_top(folder);
    if (top &&
        git(top, &edited, &ignored, "diff", "--name-only", "--no-renames", "-z", "HEAD", "--") &&
        git(top, &untracked, &ignored, "ls-files", "--others", "--exclude-standard", "-z")) {
        add_listed(inventory, top, &edited, true);
        add_listed(inventory, top, &untracked, false);
        add_ignored(inventory, top);
        if (!git(folder, NULL, &ignored, "check-ignore", "-q", "."))
            return;
    }
    /* A comparison may be run from any folder, however large, and should start at once. */
    folder_walk(folder, inventory->run_directory ? MOST_WALKED : MOST_WALKED / 100, add_if_code,
                inventory);
}

static bool has_builds(const struct contract *contract)
{
    return contract->sides[SIDE_REFERENCE].build || contract->sides[SIDE_CANDIDATE].build;
}

static bool has_hooks(const struct contract *contract)
{
    VECTOR_EACH (cell, &contract->cells)
        if (cell->setup || cell->prepare)
            return true;
    return false;
}

/* A wrapper script hides the programs that it runs. */
static void add_what_scripts_name(struct footprint *used, const struct setting *setting)
{
    for (size_t i = 0; i < used->files.count; i++) {
        const struct used_file *file = &used->files.items[i];
        SCOPED(buffer) text = {0};
        if (file->role == FILE_SCRIPT && !path_is_systems(file->path) &&
            file_read(file->path, MOST_SCRIPT_BYTES, &text, &(struct error){""}) &&
            (text_ends_with(file->path, ".sh") ||
             pattern_find(PATTERN("\\A#!.*\\b(?:ba|da)?sh\\b"), SPAN_OF(buffer_text(&text)), NULL)))
            footprint_add_named(used, buffer_text(&text), setting);
    }
}

/* Those that a command takes from outside the contract, but for the ones that tell a job where it
   is. A value may be a secret, so too little is kept to find it by. */
static void add_variables(struct inventory *inventory, const char *command,
                          const struct setting *setting)
{
    struct match found;
    for (size_t at = 0; command && pattern_next(PATTERN("\\$\\{?([A-Za-z_]\\w*+)"),
                                                SPAN_OF(command), &at, &found);) {
        OWNED char *name = copy_bytes(found.groups[1].start, found.groups[1].length);
        if (text_pairs_get(&setting->environment, name) ||
            pattern_find(PATTERN("\\A(?:_\\z|TARE_|SLURM_|GITHUB_|RUNNER_|CI_)|TE?MP|PWD|HOME|PATH|"
                                 "PORT\\z|TOKEN|SECRET|PASS"),
                         SPAN_OF(name), NULL))
            continue;
        const char *value = getenv(name);
        value = value ? value : "";
        OWNED char *key = format_text(VARIABLE "$%s", name);
        OWNED char *digest = format_text("%.4s", digest_bytes(value, strlen(value)).hex);
        text_pairs_set(&inventory->digests, key, digest);
    }
}

static void add_if_loadable(void *inventory, const char *path)
{
    if (path_is_source(path))
        add_file(inventory, CODE, path);
    else if (access(path, X_OK) == 0 ||
             pattern_find(PATTERN("\\.(?:so[.\\d]*+|jar|class)\\z"), SPAN_OF(path), NULL))
        add_file(inventory, PRODUCT, path);
}

/* The folders that the contract adds to PATH, LD_LIBRARY_PATH, PYTHONPATH and their kin. */
static void add_search_paths(struct inventory *inventory, const struct setting *setting)
{
    VECTOR_EACH (variable, &setting->environment) {
        if (!variable->value || !text_ends_with(variable->key, "PATH"))
            continue;
        const char *outer = getenv(variable->key);
        OWNED char *inherited = format_text(":%s:", outer ? outer : "");
        OWNED char *places = copy_text(variable->value);
        for (char *rest = places, *place; (place = strsep(&rest, ":"));) {
            OWNED char *entry = format_text(":%s:", place);
            OWNED char *path = *place == '/' || !setting->folder
                                   ? copy_text(place)
                                   : format_text("%s/%s", setting->folder, place);
            OWNED char *real = realpath(path, NULL);
            OWNED char *within = real ? format_text("%s/", real) : NULL;
            if (real && !strstr(inherited, entry) && !path_is_systems(within))
                folder_walk(real, MOST_WALKED / 100, add_if_loadable, inventory);
        }
    }
}

/* A file that is gone, or that changed while the trials ran, may be their output. */
static bool has_changed_after(const char *path, const char *result)
{
    struct stat file;
    struct stat saved;
    return stat(path, &file) == 0 && stat(result, &saved) == 0 &&
           (file.st_ctim.tv_sec != saved.st_ctim.tv_sec
                ? file.st_ctim.tv_sec > saved.st_ctim.tv_sec
                : file.st_ctim.tv_nsec > saved.st_ctim.tv_nsec);
}

static void add_side(struct inventory *inventory, const struct prepared_run *run, enum side side)
{
    SCOPED(footprint) used = {0};
    SCOPED(footprint) built_from = {0};
    struct setting setting = prepared_setting(run, NULL, side);
    footprint_add_named(&built_from, run->contract->sides[side].build, &setting);
    add_variables(inventory, run->contract->sides[side].build, &setting);
    if (run->contract->sides[side].build)
        add_variables(inventory,
                      "$CC $CXX $CFLAGS $CXXFLAGS $CPPFLAGS $LDFLAGS $RUSTFLAGS $GOFLAGS",
                      &setting);
    VECTOR_EACH (cell, &run->contract->cells) {
        size_t index = (size_t)(cell - run->contract->cells.items);
        if (index && cell->listed_name && cell[-1].listed_name &&
            cell[-1].listed_from == cell->listed_from)
            continue;
        contrast_name_files(run, &(struct slot){.cell = index, .side = side}, &used);
        struct setting own = prepared_setting(run, cell, side);
        add_variables(inventory, contract_command(run->contract, index, side), &own);
        add_search_paths(inventory, &own);
        add_variables(inventory, cell->setup, &own);
        add_variables(inventory, cell->prepare, &own);
        VECTOR_EACH (service, &run->contract->services)
            add_variables(inventory, service->start, &own);
        text_pairs_free(&own.environment);
        OWNED char *input = request_input_path(run->request, cell);
        if (input)
            add_file(inventory, PRODUCT, input);
    }
    size_t named = used.files.count;
    add_what_scripts_name(&used, &setting);
    text_pairs_free(&setting.environment);
    VECTOR_EACH (file, &used.files) {
        bool is_code = file->role == FILE_SCRIPT && !has_hooks(run->contract) &&
                       (size_t)(file - used.files.items) < named;
        if (path_is_systems(file->path))
            continue;
        if (file->role != FILE_DATA)
            add_file(inventory, is_code ? CODE : PRODUCT, file->path);
        else if (!file->is_written && !is_directory(file->path))
            add_file(inventory, DATA, file->path);
    }
    VECTOR_EACH (file, &built_from.files)
        if (is_directory(file->path) && !path_within(file->path, run->sides[side].folder) &&
            !path_within(temporary_folder(), file->path) &&
            !text_equals(file->path, temporary_folder()) && strlen(file->path) > 1 &&
            !path_is_systems(file->path) && !text_equals(file->path, run->sides[side].folder))
            add_folder(inventory, file->path);
        else if (!is_directory(file->path) && !file->is_written && !path_is_systems(file->path) &&
                 !footprint_find(&used, file->path))
            add_file(inventory, file->role == FILE_DATA ? CODE : PRODUCT, file->path);
}

static bool refuse(const struct journal *journal, const char *key, struct error *error)
{
    return fail(
        error,
        "can't resume %s: %s has changed since its trials were run, so they tell nothing of "
        "what is there now; start again in a new folder, or remove this one",
        journal->directory, strchr(key, ' ') + 1);
}

/* A file that has since been committed is no longer listed, but may be the same. */
static bool is_as_saved(const struct text_pairs *now, const char *key, const char *digest)
{
    struct file_state state = {0};
    const char *listed = text_pairs_get(now, key);
    if (!listed)
        file_state_update(&state, strchr(key, ' ') + 1);
    return text_equals(listed ? listed : state.digest.hex, digest);
}

static bool compare(const struct text_pairs *now, struct buffer *saved,
                    const struct contract *contract, const struct journal *journal,
                    struct error *error)
{
    bool hooks_write = has_hooks(contract);
    bool builds = has_builds(contract);
    OWNED char *verdict = format_text("%s/verdict.json", journal->directory);
    SCOPED(text_pairs) earlier = {0};
    for (char *rest = saved->data, *key; (key = strsep(&rest, "\n")) && strchr(key, ' ');) {
        const char *digest = strsep(&key, " ");
        text_pairs_set(&earlier, key, digest);
        if (strchr(key, ' ') && !text_starts_with(key, SETTINGS) &&
            !is_as_saved(now, key, digest) && !(hooks_write && text_starts_with(key, PRODUCT)) &&
            (!text_starts_with(key, DATA) || has_changed_after(key + strlen(DATA), verdict)))
            return refuse(journal, key, error);
    }
    VECTOR_EACH (file, now)
        if (!text_pairs_get(&earlier, file->key) &&
            (text_starts_with(file->key, EDITED) ||
             (text_starts_with(file->key, CODE) && builds && !hooks_write) ||
             (text_starts_with(file->key, SETTINGS) &&
              has_changed_after(file->key + strlen(SETTINGS), verdict))))
            return refuse(journal, file->key, error);
    return true;
}

/* For a directory of release 1.0, which has no digests. */
static bool compare_times(const struct text_pairs *now, const struct contract *contract,
                          const struct journal *journal, struct error *error)
{
    OWNED char *start = format_text("%s/%s", journal->directory, JOURNAL_START);
    VECTOR_EACH (file, now)
        if ((text_starts_with(file->key, EDITED) ||
             (text_starts_with(file->key, CODE) && !has_hooks(contract))) &&
            has_changed_after(strchr(file->key, ' ') + 1, start))
            return refuse(journal, file->key, error);
    return true;
}

static void take_inventory(struct inventory *inventory, const struct prepared_run *run,
                           const struct record *record)
{
    OWNED char *folder = realpath(run->request->folder ? run->request->folder : ".", NULL);
    if (!folder)
        return;
    VECTOR_EACH (setting, &record->settings) {
        if (!text_starts_with(setting->key, EXECUTABLE_SETTING))
            continue;
        const char *word = strchr(setting->key + strlen(EXECUTABLE_SETTING), '.') + 1;
        OWNED char *path = *word == '/' ? copy_text(word) : format_text("%s/%s", folder, word);
        OWNED char *real = strchr(word, '/') ? realpath(path, NULL) : NULL;
        if (real)
            (void)name_table_intern(&inventory->recorded, real);
    }
    add_folder(inventory, folder);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!run->contract->sides[side].git)
            add_side(inventory, run, side);
}

/* A comparison that is continued builds again, so what a build makes is left out. */
static bool check_in_record(const struct text_pairs *digests, const struct record *earlier,
                            struct record *record, struct error *error)
{
    uint64_t sum = 0;
    VECTOR_EACH (file, digests)
        if (!text_starts_with(file->key, PRODUCT) && !text_starts_with(file->key, DATA))
            sum += hash_bytes(file->value, strlen(file->value), 0);
    OWNED char *text = format_text("%016jx", (uintmax_t)sum);
    text_pairs_set(&record->settings, "sources", text);
    const char *before = earlier ? text_pairs_get(&earlier->settings, "sources") : NULL;
    return !before || text_equals(before, text) ||
           fail(error, "can't resume the run in --output: a source here has changed since its "
                       "trials were run, or a variable that its commands use; start again without "
                       "--resume");
}

/* With no build or hook to make them anew, inputs and programs must stay too. The trials may have
   made more of them. */
static bool check_products(const struct text_pairs *digests, const struct prepared_run *run,
                           struct record *record, struct error *error)
{
    SCOPED(buffer) now = {0};
    if (has_builds(run->contract) || has_hooks(run->contract))
        return true;
    VECTOR_EACH (file, digests)
        if (text_starts_with(file->key, PRODUCT))
            buffer_printf(&now, "%s%.16s", now.length ? " " : "", file->value);
    if (now.length)
        text_pairs_set(&record->settings, "inputs", now.data);
    const struct record *earlier = run->request->earlier;
    const char *saved = earlier ? text_pairs_get(&earlier->settings, "inputs") : NULL;
    OWNED char *before = saved ? copy_text(saved) : NULL;
    for (char *rest = before, *digest; (digest = strsep(&rest, " "));)
        if (!strstr(buffer_text(&now), digest))
            return fail(error, "can't resume the run in --output: its input, or a program that it "
                               "runs, has changed since its trials; start again without --resume");
    return true;
}

static bool check_data(const struct text_pairs *digests, const struct run_request *request,
                       struct record *record, struct error *error)
{
    SCOPED(buffer) now = {0};
    const char *saved =
        request->earlier ? text_pairs_get(&request->earlier->settings, "data") : NULL;
    VECTOR_EACH (file, digests) {
        if (!text_starts_with(file->key, DATA))
            continue;
        const char *path = file->key + strlen(DATA);
        OWNED char *digest = format_text("%.16s", file->value);
        buffer_printf(&now, "%s%s", now.length ? " " : "", digest);
        if (saved && !strstr(saved, digest) && has_changed_after(path, request->saved_as))
            return fail(error,
                        "can't resume the run in --output: %s has changed since its trials; start "
                        "again without --resume",
                        path);
    }
    if (now.length)
        text_pairs_set(&record->settings, "data", now.data);
    return true;
}

static bool check_in_directory(const struct text_pairs *digests, const struct contract *contract,
                               const struct journal *journal, struct error *error)
{
    SCOPED(buffer) text = {0};
    if (journal->resumes && !file_exists_in(journal->directory, JOURNAL_SOURCES))
        return compare_times(digests, contract, journal, error);
    if (journal->resumes)
        return file_read_text_in(journal->directory, JOURNAL_SOURCES, &text, error) &&
               compare(digests, &text, contract, journal, error);
    VECTOR_EACH (file, digests)
        buffer_printf(&text, "%s %s\n", file->value, file->key);
    return file_save_in(journal->directory, JOURNAL_SOURCES, &text, error);
}

/* Caches and the system's state change all the time, so they are left out. */
bool sources_add_used(const struct prepared_run *run, const struct journal *journal,
                      const struct footprint *used, const struct name_table *known,
                      struct error *error)
{
    SCOPED(buffer) added = {0};
    SCOPED(buffer) text = {0};
    if (!journal->directory || !file_exists_in(journal->directory, JOURNAL_SOURCES))
        return true;
    VECTOR_EACH (file, &used->files)
        if (file->is_seen && !file->is_written && file->state.changed_at <= run->built_after &&
            name_table_find(known, file->path, strlen(file->path)) == NAME_NOT_FOUND &&
            !path_is_systems(file->path) && !path_within(file->path, journal->worktrees) &&
            !pattern_find(PATTERN("\\n|/\\.(?:git|cache)/|\\A/(?:run|var/(?!tmp/))"),
                          SPAN_OF(file->path), NULL) &&
            !is_directory(file->path))
            buffer_printf(&added, "%s %s%s\n", file->state.digest.hex,
                          file->role == FILE_DATA ? DATA : PRODUCT, file->path);
    if (!added.length)
        return true;
    if (!file_read_text_in(journal->directory, JOURNAL_SOURCES, &text, error))
        return false;
    buffer_append_text(&text, added.data);
    return file_save_in(journal->directory, JOURNAL_SOURCES, &text, error);
}

bool sources_check(const struct prepared_run *run, const struct journal *journal,
                   struct record *record, struct error *error)
{
    const struct contract_side *sides = run->contract->sides;
    if ((!journal->directory && !run->request->saved_as) ||
        (sides[SIDE_REFERENCE].git && sides[SIDE_CANDIDATE].git))
        return true;
    OWNED char *directory = journal->directory ? realpath(journal->directory, NULL) : NULL;
    struct inventory inventory = {.run_directory = directory};
    take_inventory(&inventory, run, record);
    bool ok = journal->directory
                  ? check_in_directory(&inventory.digests, run->contract, journal, error)
                  : check_in_record(&inventory.digests, run->request->earlier, record, error) &&
                        check_products(&inventory.digests, run, record, error) &&
                        check_data(&inventory.digests, run->request, record, error);
    text_pairs_free(&inventory.digests);
    name_table_free(&inventory.recorded);
    return ok;
}
