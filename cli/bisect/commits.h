/* The commits that a search meets, each with a number, and how they descend from each other. */
#pragma once

#include "bisect/search.h"
#include "util/text.h"

struct commit {
    char *hash;
    char *subject;
    char *folder;  /* where its commands run, once it is built */
    char *failure; /* why it is skipped */
    bool has_run;
};

/* Set `folder`, which is in the repository, and leave the rest zero. */
struct commits {
    const char *folder;
    VECTOR(struct commit *) all;
    struct name_table hashes;
};

/* It is added if it is new. */
size_t commits_number(struct commits *commits, const char *hash);

/* "3f2a91c0 Parse strings twice"; the caller frees it. */
char *commits_describe(struct commits *commits, size_t commit);
const char *commits_subject(struct commits *commits, size_t commit);

/* The line to `newer` from its ancestor `older`, by first parents as far as that can be. */
bool commits_line(struct commits *commits, const char *older, const char *newer, struct line *line,
                  struct error *error);

/* As `branch` of struct prober, whose answer goes into `*found`. */
bool commits_branch(struct commits *commits, size_t merge, size_t parent, size_t number,
                    struct line *line, bool *found, struct error *error);

/* All that `newer` has and `older` lacks, oldest first. */
bool commits_between(struct commits *commits, size_t older, size_t newer, struct line *between,
                     struct error *error);

void commits_free(struct commits *commits);
