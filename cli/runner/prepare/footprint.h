/* A footprint: the files that a command uses, as far as its text or a watched run of it tells. */
#pragma once

#include <sys/types.h>

#include "runner/lane/hook.h"
#include "util/digest.h"

enum file_role { FILE_DATA, FILE_SCRIPT, FILE_LIBRARY, FILE_PROGRAM };

/* All zero for a file that is not there. */
struct file_state {
    dev_t device;
    ino_t inode;
    double changed_at;
    struct digest digest; /* of its contents; for a huge file or the system's, of its identity */
};

/* How the processes that ran a program ended, as far as a watched run saw. */
struct ending {
    int failure; /* the last exit status other than 0 */
    bool has_succeeded;
    bool starts_others; /* and so may have become one of them */
};

struct used_file {
    char *path;  /* absolute, with no link in it */
    char *spelt; /* the first other path that led to it, which may have a link; or NULL */
    enum file_role role;
    struct file_state state;
    bool is_named;   /* by the command or a variable */
    bool is_seen;    /* in use, by a watched run */
    bool is_written; /* by that run, or by a redirection */
    char *user;      /* the program that first opened it, or NULL */
    struct ending ending;
};

struct footprint {
    VECTOR(struct used_file) files;
    struct name_table paths;
    bool is_settled;
    bool is_observed; /* so it is whole */
};

/* Gives NULL for what is no file or folder, and once the footprint is full. The address holds until
   the next is added. */
struct used_file *footprint_add(struct footprint *footprint, const char *path, bool is_executed);

/* Adds the files that the command's words and the setting's variables name. `command` may be NULL.
 */
void footprint_add_named(struct footprint *footprint, const char *command,
                         const struct setting *setting);

/* Reads each file's state. */
void footprint_settle(struct footprint *footprint);

const struct used_file *footprint_find(const struct footprint *footprint, const char *path);

/* Appends the first few programs, libraries and scripts that are not the system's, each with the
   start of its digest; the system's programs if there are none. */
void footprint_describe(const struct footprint *footprint, const char *folder, struct buffer *out);

void footprint_free(struct footprint *footprint);

/* Reads the file again only if it is not the one that `state` describes. */
void file_state_update(struct file_state *state, const char *path);

bool file_state_is_same_file(const struct file_state *a, const struct file_state *b);

/* Whether the system's packages own the place. */
bool path_is_systems(const char *path);

/* Whether both are there, with other contents. */
bool files_differ(const char *a, const char *b);

/* By its name. A recipe, such as a Makefile, is a source too. */
bool path_is_source(const char *path);
bool path_is_recipe(const char *path);
bool path_is_script(const char *path);

/* Not as a part of a longer name. */
bool text_has_word(struct span text, const char *word);

/* What follows `folder` and a slash in the path, or NULL. `folder` may be NULL. */
const char *path_within(const char *path, const char *folder);

enum { MOST_WALKED = 200000 };

/* Calls `found` with each file below the folder, up to the `most` entries, leaving out hidden
 * folders. */
void folder_walk(const char *folder, size_t most, void (*found)(void *context, const char *path),
                 void *context);
