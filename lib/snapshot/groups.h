/* Groups the series of a snapshot by name, as Prometheus text needs them, in time
   proportional to their number. */
#pragma once

#include "base/name_table.h"
#include "snapshot/snapshot.h"

struct group_member {
    const struct snapshot_process *process;
    const struct snapshot_series *series;
    struct group_member *next;
};

struct group {
    const struct snapshot_metric *metric; /* the first that was met */
    struct group_member *first, *last;
    bool mixed;   /* its series differ in the names of their labels */
    bool refused; /* an earlier group has one of its exported names, so it stays empty */
};

struct groups {
    VECTOR(struct group) list;    /* in order of name */
    struct group_member *members; /* room for all the groups' lists */
    struct name_table taken;      /* every name that some group is exported under */
    struct snapshot sums;         /* a process for each series that is made of several */
    size_t left_out;
};

/* Series that differ only in empty labels are one to Prometheus, and are merged.
   `groups` starts zeroed, and is to be freed whatever this returns. */
bool groups_make(struct groups *groups, const struct snapshot *snapshot);
void groups_free(struct groups *groups);
