/* What is known of one cell's two footprints, and the questions that each check asks of a file. */
#pragma once

#include "runner/audit/findings.h"
#include "runner/lane/lane.h"

struct inquiry {
    const struct prepared_run *run;
    struct lane *lane;
    struct origins *known;
    const struct contract_cell *cell;
    const struct footprint *footprints;
    struct contrast contrast;
    bool has_own_file, has_own_code, has_own_binary; /* the first on a side, the others on both */
    bool own_code_differs;
    bool saw_identical_builds;
    struct sameness *found;
};

static inline bool is_shared(const struct inquiry *inquiry, const struct used_file *file)
{
    const struct used_file *a = footprint_find(&inquiry->footprints[SIDE_REFERENCE], file->path);
    const struct used_file *b = footprint_find(&inquiry->footprints[SIDE_CANDIDATE], file->path);
    return a && b && file_state_is_same_file(&a->state, &b->state);
}

static inline bool is_made_by_run(const struct inquiry *inquiry, const struct file_state *state)
{
    return inquiry->run->built_after > 0 && state->changed_at > inquiry->run->built_after;
}

/* The side in whose checkout the file lies, or SIDE_COUNT. One checkout may hold the other. */
static inline enum side owner_of(const struct origins *known, const char *path)
{
    const char *within[] = {path_within(path, known->tops[0]), path_within(path, known->tops[1])};
    return within[0] && within[0] > (within[1] ? within[1] : path) ? SIDE_REFERENCE
           : within[1]                                             ? SIDE_CANDIDATE
                                                                   : SIDE_COUNT;
}

/* Where the other side's checkout has that file, or NULL. */
static inline char *twin_of(const struct origins *known, const char *path)
{
    enum side owner = owner_of(known, path);
    return owner == SIDE_COUNT || !known->tops[!owner]
               ? NULL
               : format_text("%s/%s", known->tops[!owner], path_within(path, known->tops[owner]));
}

/* Why the other side's checkout has a version that should have been run, or NULL. */
static inline char *find_twin(const struct inquiry *inquiry, const struct used_file *file)
{
    enum side owner = owner_of(inquiry->known, file->path);
    OWNED char *path = twin_of(inquiry->known, file->path);
    struct file_state twin = {0};
    if (path)
        file_state_update(&twin, path);
    return twin.inode && !text_equals(twin.digest.hex, file->state.digest.hex)
               ? format_text("which is the %s's, though the %s has another; name it by a path "
                             "relative to the checkout",
                             side_names[owner], side_names[!owner])
               : NULL;
}

/* Whether each side's program came from its own sources. */
void inquiry_check_builds(const struct inquiry *inquiry, size_t cell);
