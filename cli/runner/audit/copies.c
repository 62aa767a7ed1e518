/* A copied build or virtual environment still names the original, in its run paths and #! lines. */
#include "runner/audit/copies.h"

#include "runner/audit/inquiry.h"
#include "util/file.h"

/* Cuts off the end that the two paths have in common. */
static bool cut_to_folders(char *a, char *b)
{
    bool is_cut = false;
    for (char *ends[2]; (ends[0] = strrchr(a, '/')) && (ends[1] = strrchr(b, '/')) &&
                        text_equals(ends[0], ends[1]);
         is_cut = true)
        *ends[0] = *ends[1] = '\0';
    return is_cut;
}

/* As the command has it, since a link may lead out of the folder. */
static char *spelling_of(const struct used_file *file)
{
    const char *path = file->spelt ? file->spelt : file->path;
    return format_text("%s%s", strchr(path, '/') ? "" : "./", path);
}

static void take_folders(const struct used_file *const files[SIDE_COUNT], bool may_enter,
                         struct origins *found)
{
    OWNED char *a = spelling_of(files[0]);
    OWNED char *b = spelling_of(files[1]);
    if (files[0]->role == FILE_DATA && !path_is_recipe(files[0]->path) ? !may_enter
                                                                       : !cut_to_folders(a, b))
        return;
    OWNED char *first = realpath(a, NULL);
    OWNED char *second = realpath(b, NULL);
    if (!first || !second || text_equals(first, second) || !is_directory(first) ||
        !is_directory(second))
        return;
    found->tops[0] = copy_text(first);
    found->tops[1] = copy_text(second);
}

/* Sets the tops, if the commands name two such folders. */
static void find_folders(const struct prepared_run *run, size_t cell, struct origins *found)
{
    const struct contract *contract = run->contract;
    if (!contract->rule->compares || contract->sides[0].git || contract->sides[1].git)
        return;
    struct footprint named[SIDE_COUNT] = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        contrast_name_files(run, &(struct slot){.cell = cell, .side = side}, &named[side]);
    bool may_enter = pattern_find(PATTERN("\\bcd |PATH=|\\bmake .*-C "),
                                  SPAN_OF(contract_command(contract, cell, SIDE_CANDIDATE)), NULL);
    for (size_t i = 0; i < named[0].files.count && i < named[1].files.count && !found->tops[0]; i++)
        take_folders(
            (const struct used_file *const[]){&named[0].files.items[i], &named[1].files.items[i]},
            may_enter, found);
    footprint_free(&named[0]);
    footprint_free(&named[1]);
}

/* A lone program has nothing beside it to share. */
static void count_code(void *count, const char *path)
{
    bool is_loaded = (path_is_script(path) && !path_is_recipe(path)) ||
                     pattern_find(PATTERN("\\.so[.\\d]*+\\z"), SPAN_OF(path), NULL);
    *(size_t *)count += is_loaded ? 2 : path_is_recipe(path) || access(path, X_OK) == 0;
}

bool copies_are_compared(const struct prepared_run *run, size_t cell)
{
    struct origins found = {0};
    size_t counts[SIDE_COUNT] = {0};
    find_folders(run, cell, &found);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (found.tops[side])
            folder_walk(found.tops[side], MOST_WALKED / 10, count_code, &counts[side]);
        free(found.tops[side]);
    }
    return counts[0] > 1 && counts[1] > 1;
}

char *copies_find_shared(const struct prepared_run *run, size_t cell,
                         const struct footprint footprints[SIDE_COUNT])
{
    struct origins found = {0};
    find_folders(run, cell, &found);
    char *fault = NULL;
    VECTOR_EACH (file, &footprints[SIDE_REFERENCE].files) {
        const struct used_file *other = footprint_find(&footprints[SIDE_CANDIDATE], file->path);
        OWNED char *twin =
            other && file->role != FILE_DATA && !file->is_named && !path_is_systems(file->path)
                ? twin_of(&found, file->path)
                : NULL;
        if (!fault && twin && files_differ(file->path, twin) &&
            !footprint_find(&footprints[!owner_of(&found, file->path)], twin))
            fault = format_text("both sides run %s, and neither runs %s, which differs; the "
                                "current folder, a run path, a #! line or a search path may "
                                "lead to the first",
                                file->path, twin);
    }
    free(found.tops[0]);
    free(found.tops[1]);
    return fault;
}
