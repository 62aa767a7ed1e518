/* What a trial gets fresh: a folder for its files, one for its segments, and ports. */
#ifndef TARE_RUNNER_WORKSPACE_H
#define TARE_RUNNER_WORKSPACE_H

#include "util/text.h"

struct workspace {
    struct text_list roots; /* all that is to be removed at the end */
    char *files;            /* on disk, for as long as the run lasts */
    char *memory;           /* the same in memory, where the machine allows */
    char *trial_files;      /* TARE_TMP */
    char *segments;         /* the workload's TARE_DIR */
};

/* The caller closes the workspace even after a failure. */
bool workspace_open(struct workspace *workspace, struct error *error);
void workspace_close(struct workspace *workspace);

/* Leaves an empty, private folder at `path`. */
bool scratch_renew(const char *path, struct error *error);

bool scratch_is_empty(const char *path);

/* Distinct TCP ports that are free just now. */
bool find_free_ports(unsigned *ports, size_t count, struct error *error);

#endif
