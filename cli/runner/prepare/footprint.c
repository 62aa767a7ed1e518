/* The files that a command uses. */
#include "runner/prepare/footprint.h"

#include <ctype.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"
#include "process/command_line.h"
#include "util/file.h"

enum { MOST_FILES = 50000, MOST_DIGESTED_BYTES = 128 << 20, MOST_SHOWN = 6 };

static bool is_in_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

bool text_has_word(struct span text, const char *word)
{
    size_t length = strlen(word);
    const char *end = text.start + text.length;
    for (const char *at = text.start; (at = memmem(at, (size_t)(end - at), word, length)); at++)
        if ((at == text.start || !is_in_name(at[-1])) && !is_in_name(at[length]))
            return true;
    return false;
}

bool path_is_systems(const char *path)
{
    return pattern_find(PATTERN("\\A/(?:usr/(?!local/|src/)|(?:s?bin|lib\\w*+|etc)/)"),
                        SPAN_OF(path), NULL);
}

bool path_is_recipe(const char *path)
{
    return pattern_find(
        PATTERN("(?:\\.(?:(?:ba)?sh|mk|cmake|gradle|bazel)|/(?:(?:GNUm|[Mm])akefile|"
                "CMakeLists\\.txt|meson\\.build|Cargo\\.toml|go\\.mod|pom\\.xml|"
                "Dockerfile|BUILD))\\z"),
        SPAN_OF(path), NULL);
}

bool path_is_source(const char *path)
{
    return path_is_recipe(path) ||
           pattern_find(
               PATTERN("\\.(?:[ch](?:pp|xx|c|h)?|cuh?|inc|[sS]|asm|rs|go|zig|[fF]\\d*|nim|"
                       "swift|mm?|java|kt|scala|cs|hs|ml|erl|exs?|pyx?|[cm]?js|ts|rb|p[lm]|"
                       "lua|php|R|jl|sql|proto|[ly])\\z"),
               SPAN_OF(path), NULL);
}

bool path_is_script(const char *path)
{
    return pattern_find(
        PATTERN("\\.(?:(?:ba|z)?sh|py|[cm]?js|ts|rb|p[lm]|lua|php|R|jl|tcl|awk|exs?|"
                "beam|jar|class|dll|wasm|node)\\z"),
        SPAN_OF(path), NULL);
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    return folder && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                               : NULL;
}

void folder_walk(const char *folder, size_t most, void (*found)(void *context, const char *path),
                 void *context)
{
    OWNED char *root = copy_text(folder);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    FTSENT *entry;
    for (size_t count = 0; walk && count < most && (entry = fts_read(walk)); count++)
        if (entry->fts_info == FTS_F)
            found(context, entry->fts_path);
        else if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
            (void)fts_set(walk, entry, FTS_SKIP);
    if (walk)
        (void)fts_close(walk);
}

bool file_state_is_same_file(const struct file_state *a, const struct file_state *b)
{
    return a->device == b->device && a->inode == b->inode && a->changed_at == b->changed_at &&
           text_equals(a->digest.hex, b->digest.hex);
}

/* A small file is always read, since two quick writes may get one time. */
void file_state_update(struct file_state *state, const char *path)
{
    enum { SMALL_BYTES = 1 << 20 };
    struct stat status;
    struct error ignored;
    if (stat(path, &status) != 0) {
        *state = (struct file_state){0};
        return;
    }
    struct file_state now = {status.st_dev, status.st_ino, file_time(status.st_ctim),
                             state->digest};
    if (status.st_size > SMALL_BYTES && file_state_is_same_file(&now, state))
        return;
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_DIGESTED_BYTES || path_is_systems(path) ||
        !digest_file(path, &now.digest, &ignored)) {
        OWNED char *identity = format_text("%jd %jd.%ld", (intmax_t)status.st_size,
                                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
        now.digest = digest_bytes(identity, strlen(identity));
    }
    *state = now;
}

bool files_differ(const char *a, const char *b)
{
    struct file_state states[2] = {0};
    file_state_update(&states[0], a);
    file_state_update(&states[1], b);
    return states[0].inode && states[1].inode &&
           !text_equals(states[0].digest.hex, states[1].digest.hex);
}

static enum file_role role_of(const char *path, bool is_executed)
{
    char start[20] = "";
    (void)file_read_once(path, start, sizeof start);
    bool is_object = start[16] == 1; /* ET_REL, which a linker reads */
    if (text_starts_with(start, "\177ELF") && !is_object)
        return !is_executed && strstr(path, ".so") ? FILE_LIBRARY
               : is_executed                       ? FILE_PROGRAM
                                                   : FILE_DATA;
    return is_executed || text_starts_with(start, "#!") || path_is_script(path) ? FILE_SCRIPT
                                                                                : FILE_DATA;
}

const struct used_file *footprint_find(const struct footprint *footprint, const char *path)
{
    size_t index = name_table_find(&footprint->paths, path, strlen(path));
    return index == NAME_NOT_FOUND ? NULL : &footprint->files.items[index];
}

/* Python reads a module's compiled copy in its place. */
static char *source_of(const char *path)
{
    struct match found;
    if (!pattern_find(PATTERN("\\A(.*/)__pycache__/([^/.]++)\\.[^/]*\\z"), SPAN_OF(path), &found))
        return copy_text(path);
    return format_text("%.*s%.*s.py", (int)found.groups[1].length, found.groups[1].start,
                       (int)found.groups[2].length, found.groups[2].start);
}

struct used_file *footprint_add(struct footprint *footprint, const char *path, bool is_executed)
{
    OWNED char *source = source_of(path);
    OWNED char *real = realpath(source, NULL);
    struct stat status;
    if (!real || stat(real, &status) != 0 ||
        !(S_ISREG(status.st_mode) || (S_ISDIR(status.st_mode) && !is_executed)))
        return NULL;
    enum file_role role = S_ISREG(status.st_mode) ? role_of(real, is_executed) : FILE_DATA;
    if (role == FILE_DATA && footprint->files.count >= MOST_FILES &&
        !footprint_find(footprint, real))
        return NULL;
    size_t index = name_table_intern(&footprint->paths, real);
    if (index == footprint->files.count)
        vector_push(&footprint->files)->path = copy_text(real);
    struct used_file *file = &footprint->files.items[index];
    if (!file->spelt && !text_equals(source, real))
        file->spelt = copy_text(source);
    file->role = role > file->role ? role : file->role;
    return file;
}

static struct used_file *add_word(struct footprint *footprint, const char *word, bool is_program,
                                  const struct setting *setting)
{
    struct error ignored;
    OWNED char *program =
        is_program || strchr(word, '/')
            ? command_find_program(word, setting->folder,
                                   text_pairs_get(&setting->environment, "PATH"), &ignored)
            : NULL;
    OWNED char *path = *word == '/' || !setting->folder
                           ? copy_text(word)
                           : format_text("%s/%s", setting->folder, word);
    struct used_file *file =
        *word ? footprint_add(footprint, program ? program : path, program && !strstr(word, ".so"))
              : NULL;
    if (file)
        file->is_named = true;
    return file;
}

/* Puts in the values of $NAME and ${NAME}, as far as they are known. */
static char *expand(const char *word, const struct setting *setting)
{
    struct buffer out = {0};
    struct match found;
    while (pattern_find(PATTERN("\\$\\{?(\\w++)\\}?"), SPAN_OF(word), &found)) {
        OWNED char *name = copy_bytes(found.groups[1].start, found.groups[1].length);
        const char *value = text_equals(name, "PWD") ? setting->folder ? setting->folder : "."
                                                     : text_pairs_get(&setting->environment, name);
        value = value ? value : getenv(name);
        buffer_append(&out, word, (size_t)(found.groups[0].start - word));
        buffer_append_text(&out, value ? value : "$");
        word = found.groups[0].start + found.groups[0].length;
    }
    buffer_append_text(&out, word);
    return buffer_take(&out);
}

static bool is_redirected_to(const char *text, const char *word)
{
    for (const char *sign = text; (sign = strchr(sign, '>')); sign++)
        if (text_starts_with(sign + strspn(sign, "> \t\"'"), word))
            return true;
    return false;
}

static void add_step(struct footprint *footprint, struct span step, const struct setting *setting)
{
    OWNED char *text = copy_bytes(step.start, step.length);
    SCOPED(text_list) words = {0};
    (void)command_split(text, &words);
    bool is_program = true;
    bool is_script = false;
    VECTOR_EACH (written, &words) {
        OWNED char *word = expand(*written, setting);
        const char *sign = strchr(word, '=');
        struct used_file *file =
            add_word(footprint, sign ? sign + 1 : word, is_program && !sign, setting);
        if (file && is_redirected_to(text, *written))
            file->is_written = true;
        if (file && is_script && file->role == FILE_DATA)
            file->role = FILE_SCRIPT;
        is_script =
            is_program && pattern_find(PATTERN("(?:\\A|/)(?:\\.|(?:ba|da|z)?sh|python[\\d.]*+|"
                                               "perl|ruby|node)\\z"),
                                       SPAN_OF(word), NULL);
        is_program &=
            sign || pattern_find(PATTERN("\\A(?:exec|env|time|nice|sudo)\\z"), SPAN_OF(word), NULL);
    }
}

void footprint_add_named(struct footprint *footprint, const char *command,
                         const struct setting *setting)
{
    if (!command)
        return;
    SCOPED(script) script = {.source = command};
    if (!script_parse(&script))
        add_step(footprint, SPAN_OF(command), setting);
    VECTOR_EACH (step, &script.steps)
        add_step(footprint, step->text, setting);
    VECTOR_EACH (variable, &setting->environment)
        if (variable->value && strchr(variable->value, '/') &&
            !text_ends_with(variable->key, "PATH"))
            (void)add_word(footprint, variable->value, false, setting);
}

void footprint_settle(struct footprint *footprint)
{
    footprint->is_settled = true;
    VECTOR_EACH (file, &footprint->files)
        if (!file->is_written || file->role != FILE_DATA)
            file_state_update(&file->state, file->path);
}

void footprint_describe(const struct footprint *footprint, const char *folder, struct buffer *out)
{
    OWNED char *home = realpath(folder ? folder : ".", NULL);
    size_t count = 0;
    for (int of_system = 0; of_system < 2 && !count; of_system++)
        VECTOR_EACH (file, &footprint->files) {
            if (file->role < (of_system ? FILE_PROGRAM : FILE_SCRIPT) ||
                path_is_systems(file->path) != of_system || ++count > MOST_SHOWN)
                continue;
            const char *within = path_within(file->path, home);
            buffer_printf(out, "%s%s%s", count > 1 ? ", " : "", within ? "./" : "",
                          within ? within : file->path);
            if (!of_system && *file->state.digest.hex)
                buffer_printf(out, " (%.8s)", file->state.digest.hex);
        }
    if (count > MOST_SHOWN)
        buffer_printf(out, " and %zu more", count - MOST_SHOWN);
}

void footprint_free(struct footprint *footprint)
{
    VECTOR_EACH (file, &footprint->files) {
        free(file->path);
        free(file->spelt);
        free(file->user);
    }
    vector_free(&footprint->files);
    name_table_free(&footprint->paths);
    *footprint = (struct footprint){0};
}
