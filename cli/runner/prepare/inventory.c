/* The sources of the sides that are built in place. Logs and results lie among them and change all
   the time, so a source is what git tracks, what is named like code, or what a build names. */
#include "runner/prepare/inventory.h"

#include <sys/stat.h>
#include <unistd.h>

#include "rundir/journal.h"
#include "runner/prepare/contrast.h"
#include "util/file.h"

enum { MOST_SCRIPT_BYTES = 1 << 16, MOST_NEIGHBOURS_BYTES = 128 << 20 };

struct inventory {
    struct text_pairs digests;
    const char *run_directory;
    struct name_table recorded; /* the paths of executables */
    struct name_table walked;   /* for neighbours */
    off_t bytes_left;           /* for those, and for what hooks name */
    double built_after;
};

static void add_file(struct inventory *inventory, const char *kind, const char *path)
{
    struct file_state state = {0};
    if (path_within(path, inventory->run_directory) || strchr(path, '\n') ||
        strstr(path, "/CMakeFiles/") ||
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

/* And no part of another run directory. */
static bool are_settings(const char *path)
{
    OWNED char *folder = copy_bytes(path, (size_t)(strrchr(path, '/') - path));
    return pattern_find(PATTERN("\\.(?:ya?ml|toml|ini|co?nf|cfg|env|properties)\\z|(?:config|"
                                "settings)[^/]*\\.json\\z"),
                        SPAN_OF(path), NULL) &&
           !file_exists_in(folder, JOURNAL_START);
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
        if (text_ends_with(path, "/.cargo/")) {
            OWNED char *settings = format_text("%sconfig.toml", path);
            if (access(settings, F_OK) == 0)
                add_file(inventory, CODE, settings);
        }
        if (inventory->run_directory && (path_is_source(path) || are_settings(path)))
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

bool contract_has_hooks(const struct contract *contract)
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
    for (size_t at = 0; command && pattern_next(PATTERN("\\$[{(]?([A-Za-z_]\\w*+)"),
                                                SPAN_OF(command), &at, &found);) {
        OWNED char *name = copy_bytes(found.groups[1].start, found.groups[1].length);
        if (text_pairs_get(&setting->environment, name) ||
            pattern_find(PATTERN("\\A(?:_\\z|TARE_|SLURM_|GITHUB_|RUNNER_|CI_|JOB_|BUILD_(?:NUMBER|"
                                 "ID|URL|TAG))|TE?MP|PWD|HOME|PATH|"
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

static bool is_binary(const char *path)
{
    return access(path, X_OK) == 0 ||
           pattern_find(PATTERN("\\.(?:so[.\\d]*+|jar|class)\\z"), SPAN_OF(path), NULL);
}

static void add_if_loadable(void *inventory, const char *path)
{
    if (path_is_source(path))
        add_file(inventory, CODE, path);
    else if (is_binary(path))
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

/* A comparison that is continued builds and sets up again, so what it has just made is left out. */
static void add_as_data(struct inventory *inventory, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size > inventory->bytes_left ||
        (!inventory->run_directory && file_time(status.st_ctim) > inventory->built_after))
        return;
    inventory->bytes_left -= status.st_size;
    add_file(inventory, DATA, path);
}

static void add_neighbour(void *inventory, const char *path)
{
    if (path_is_script(path) || path_is_source(path) || is_binary(path))
        add_as_data(inventory, path);
}

/* The code in a folder that a command names, as for `cd`, and beside a program, which may load it.
 */
static void add_neighbours(struct inventory *inventory, const struct used_file *file,
                           const char *home)
{
    OWNED char *folder =
        file->role == FILE_DATA
            ? copy_text(file->path)
            : copy_bytes(file->path, (size_t)(strrchr(file->path, '/') - file->path));
    OWNED char *within = format_text("%s/", folder);
    /* A folder of installed programs has many that are nothing to this one. */
    const char *inherited = getenv("PATH");
    bool is_common = inherited && text_has_word(SPAN_OF(inherited), folder);
    size_t walked = inventory->walked.entries.count;
    if (!is_common && is_directory(folder) && strlen(folder) > 1 && !path_is_systems(within) &&
        !text_equals(folder, home) && !path_within(home, folder) &&
        !text_equals(folder, temporary_folder()) &&
        name_table_intern(&inventory->walked, folder) == walked)
        folder_walk(folder, inventory->run_directory ? MOST_WALKED / 100 : MOST_WALKED / 1000,
                    add_neighbour, inventory);
}

/* A makefile or a manifest may take sources from beside the folder, and variables from outside. */
static void add_what_recipes_name(struct inventory *inventory, struct footprint *built_from,
                                  const struct setting *setting)
{
    static const char *const names[] = {"Makefile",    "makefile", "GNUmakefile", "CMakeLists.txt",
                                        "meson.build", "go.mod",   "go.work",     "Cargo.toml"};
    const char *folder = setting->folder ? setting->folder : ".";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED(buffer) text = {0};
        struct match found;
        if (!file_read_text_in(folder, names[i], &text, &(struct error){""}))
            continue;
        if (strstr(names[i], "akefile"))
            add_variables(inventory, buffer_text(&text), setting);
        for (size_t at = 0;
             pattern_next(PATTERN("(?:\\.\\./)++\\w[-\\w./]*+"),
                          (struct span){buffer_text(&text), text.length}, &at, &found);) {
            OWNED char *path =
                format_text("%s/%.*s", folder, (int)found.groups[0].length, found.groups[0].start);
            (void)footprint_add(built_from, path, false);
        }
    }
}

static void add_side(struct inventory *inventory, const struct prepared_run *run, enum side side)
{
    SCOPED(footprint) used = {0};
    SCOPED(footprint) built_from = {0};
    SCOPED(footprint) hooked = {0};
    OWNED char *home = realpath(run->sides[side].folder ? run->sides[side].folder : ".", NULL);
    struct setting setting = prepared_setting(run, NULL, side);
    footprint_add_named(&built_from, run->contract->sides[side].build, &setting);
    add_variables(inventory, run->contract->sides[side].build, &setting);
    if (run->contract->sides[side].build) {
        add_variables(inventory,
                      "$CC $CXX $CFLAGS $CXXFLAGS $CPPFLAGS $LDFLAGS $RUSTFLAGS $GOFLAGS",
                      &setting);
        add_what_recipes_name(inventory, &built_from, &setting);
    }
    VECTOR_EACH (cell, &run->contract->cells) {
        size_t index = (size_t)(cell - run->contract->cells.items);
        if (index && cell->listed_name && cell[-1].listed_name &&
            cell[-1].listed_from == cell->listed_from)
            continue;
        contrast_name_files(run, &(struct slot){.cell = index, .side = side}, &used);
        struct setting own = prepared_setting(run, cell, side);
        add_variables(inventory, contract_command(run->contract, index, side), &own);
        add_search_paths(inventory, &own);
        footprint_add_named(&hooked, cell->setup, &own);
        footprint_add_named(&hooked, cell->prepare, &own);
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
        bool is_code = file->role == FILE_SCRIPT && !contract_has_hooks(run->contract) &&
                       (size_t)(file - used.files.items) < named;
        if (path_is_systems(file->path))
            continue;
        if (home)
            add_neighbours(inventory, file, home);
        if (file->role != FILE_DATA)
            add_file(inventory, is_code ? CODE : PRODUCT, file->path);
        else if (!file->is_written && !is_directory(file->path))
            add_file(inventory, DATA, file->path);
    }
    VECTOR_EACH (file, &hooked.files)
        if (home && is_directory(file->path))
            add_neighbours(inventory, file, home);
        else if (!file->is_written && !path_is_systems(file->path))
            add_as_data(inventory, file->path);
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

static void add_run(struct inventory *inventory, const struct prepared_run *run,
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

struct text_pairs inventory_take(const struct prepared_run *run, const char *run_directory,
                                 const struct record *record)
{
    OWNED char *directory = run_directory ? realpath(run_directory, NULL) : NULL;
    struct inventory inventory = {.run_directory = directory,
                                  .bytes_left = MOST_NEIGHBOURS_BYTES,
                                  .built_after = run->built_after};
    add_run(&inventory, run, record);
    name_table_free(&inventory.recorded);
    name_table_free(&inventory.walked);
    return inventory.digests;
}
