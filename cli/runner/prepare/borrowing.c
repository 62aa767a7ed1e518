/* A build may rightly take a recipe, data or a benchmark from the user's checkout, so its text
   can't tell whether it borrows. The files that it opens do. */
#include "runner/prepare/borrowing.h"

#include <unistd.h>

#include "os/file_watch.h"
#include "runner/lane/lane.h"
#include "runner/prepare/footprint.h"
#include "util/file.h"

enum { MOST_RECIPE_BYTES = 1 << 20 };

struct build {
    char *top, *home; /* of the side's worktree, and of the user's checkout, which may hold it */
    struct footprint footprint;
};

static const char *within_home(const struct build *build, const char *path)
{
    return path_within(path, build->top) ? NULL : path_within(path, build->home);
}

/* Make and compilers read some variables unasked. */
static bool is_led_home(const struct build *build, const char *recipe, const char *variable)
{
    OWNED char *name = copy_bytes(variable, strcspn(variable, "="));
    return strstr(variable, build->home) && !text_equals(name, "PWD") &&
           (text_has_word(SPAN_OF(recipe), name) ||
            pattern_find(PATTERN("(?:FLAGS|(?:INCLUDE|\\ALIBRARY|CONFIG|PREFIX|\\ACLASS)_?PATH|\\A("
                                 "?:[CV]PATH|GOWORK))\\z"),
                         SPAN_OF(name), NULL));
}

/* As by an included makefile, or a dependency's path in a manifest. */
static bool is_named_by_recipe(const struct build *build)
{
    SCOPED(buffer) names = {0};
    (void)git(build->top, &names, &(struct error){""}, "grep", "-lzIF", "-e", build->home);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        OWNED char *path = format_text("/%s", names.data + at);
        if (path_is_recipe(path) ||
            pattern_find(PATTERN("\\.(?:toml|work|in|am|ac|pc)\\z"), SPAN_OF(path), NULL))
            return true;
    }
    return false;
}

/* A watch slows a build, denies it sudo and ends what it leaves running, so few get one. */
static bool needs_watch(const struct build *build, const char *command,
                        const struct setting *setting)
{
    SCOPED(buffer) recipes = {0};
    buffer_append_text(&recipes, command);
    SCOPED(footprint) named = {0};
    footprint_add_named(&named, command, setting);
    footprint_add_named(&named, ": Makefile makefile GNUmakefile CMakeLists.txt", setting);
    bool is_told = false;
    VECTOR_EACH (file, &named.files) {
        SCOPED(buffer) text = {0};
        is_told |= text_equals(file->path, build->home) || within_home(build, file->path);
        if (!path_is_systems(file->path) &&
            (file->role == FILE_SCRIPT || path_is_recipe(file->path)) &&
            file_read(file->path, MOST_RECIPE_BYTES, &text, &(struct error){""}))
            buffer_printf(&recipes, "\n%s", buffer_text(&text));
    }
    VECTOR_EACH (variable, &setting->environment)
        is_told |= variable->value && strstr(variable->value, build->home);
    for (char **variable = environ; *variable; variable++)
        is_told |= is_led_home(build, recipes.data, *variable);
    return (is_told || strstr(recipes.data, build->home) || is_named_by_recipe(build)) &&
           !pattern_find(PATTERN("\\s&(?:\\s|\\z)"), SPAN_OF(recipes.data), NULL) &&
           !text_has_word(SPAN_OF(command), "sudo");
}

static void note_use(void *context, const char *path, enum file_use use, const char *program)
{
    struct build *build = context;
    if (!path_is_systems(path) && !text_ends_with(program, "/git"))
        (void)footprint_add(&build->footprint, path, use == USE_EXECUTE);
}

static bool is_header(const char *path)
{
    return pattern_find(PATTERN("\\.(?:h(?:pp|xx|h)?|cuh|inc)\\z"), SPAN_OF(path), NULL);
}

/* A library or object in the user's checkout, of which the side has another version. */
static const struct used_file *find_linked(const struct build *build)
{
    VECTOR_EACH (file, &build->footprint.files) {
        const char *within = within_home(build, file->path);
        OWNED char *own = within ? format_text("%s/%s", build->top, within) : NULL;
        if (own && pattern_find(PATTERN("\\.(?:a|o|rlib|jar)\\z"), SPAN_OF(own), NULL) &&
            files_differ(own, file->path))
            return file;
    }
    return NULL;
}

/* Beside sources of the side's own, a borrowed one may be a benchmark that both sides share. A
   header is not that, unless such a benchmark includes it. */
static void find_borrowed(const struct build *build, double built_after, struct prepared_side *side)
{
    bool has_own_source = false;
    bool takes_source = false;
    bool takes_unit = false;
    const char *changed[2] = {0}; /* a recipe, and a source */
    const struct used_file *linked = find_linked(build);
    if (linked) {
        replace_text(&side->borrowed, linked->path);
        side->is_surely_borrowed = true;
        return;
    }
    VECTOR_EACH (file, &build->footprint.files) {
        const char *within = within_home(build, file->path);
        bool is_prebuilt =
            !within && pattern_find(PATTERN("\\.(?:a|s?o|jar)\\z"), SPAN_OF(file->path), NULL);
        if (!(path_is_source(file->path) || is_prebuilt) ||
            !(within || path_within(file->path, build->top)))
            continue;
        bool is_source =
            !path_is_recipe(file->path) && !(file->is_named && file->role == FILE_SCRIPT);
        OWNED char *path =
            within ? format_text("%s/%s", build->top, within) : copy_text(file->path);
        struct file_state own = {0};
        file_state_update(&own, path);
        bool is_checked_out = own.inode && own.changed_at <= built_after;
        has_own_source |= !within && is_source && is_checked_out;
        takes_unit |= within && is_source && !is_header(path);
        takes_source |= within && is_source && own.inode;
        if (within && is_checked_out && !footprint_find(&build->footprint, path) &&
            files_differ(path, file->path))
            changed[is_source] = file->path;
    }
    const char *borrowed = changed[1] ? changed[1] : takes_source ? changed[0] : NULL;
    side->is_surely_borrowed = !has_own_source || (changed[1] && !takes_unit);
    if (changed[1] || !has_own_source)
        replace_text(&side->borrowed, borrowed);
}

enum step borrowing_watch_build(struct prepared_run *run, enum side side, const char *scratch,
                                struct error *error)
{
    const char *command = run->contract->sides[side].build;
    if (!run->contract->sides[side].git || !run->contract->rule->compares)
        return STEP_FAILED;
    OWNED char *top = git_top(run->sides[side].folder);
    OWNED char *home = git_top(run->request->folder);
    struct build build = {.top = top, .home = home};
    struct setting setting = prepared_setting(run, NULL, side);
    SCOPED(text_list) folders = {0};
    *vector_push(&folders) = format_text("%s/watched-build", scratch);
    enum step step = STEP_FAILED;
    if (top && home && needs_watch(&build, command, &setting) &&
        scratch_renew(folders.items[0], error)) {
        struct launcher launcher = {.scratch = &folders};
        OWNED struct launchers launchers = {0};
        *vector_push(&launchers) = &launcher;
        struct file_watch *watch = file_watch_open(&launchers, note_use, NULL, &build);
        if (watch)
            step = hook_run(&launcher, HOOK_BUILD, command, &setting, error);
        launcher_close(&launcher);
        file_watch_close(watch);
        SCOPED(footprint) named = {0};
        footprint_add_named(&named, command, &setting);
        VECTOR_EACH (file, &build.footprint.files)
            file->is_named = footprint_find(&named, file->path) != NULL;
        find_borrowed(&build, run->built_after, &run->sides[side]);
    }
    footprint_free(&build.footprint);
    text_pairs_free(&setting.environment);
    return step;
}
