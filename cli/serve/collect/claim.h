/* The collector's hold on a segment folder: the lock that keeps a second collector out,
   and that tells exiting processes to leave their segments behind. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

struct claim {
    char *path;
    gid_t group; /* $TARE_GROUP, or NO_GROUP */
    int folder;  /* both descriptors are -1 while nothing is held */
    int lock;
};

/* Makes the folder if it is missing. Free the claim whether or not this succeeds. */
bool claim_take(struct claim *claim, const char *path, struct error *error);

/* Shows that the collector still runs. If the folder or its lock has been removed, as
   systemd does at logout, it is taken again and `*taken_again` is set. */
bool claim_renew(struct claim *claim, bool *taken_again, struct error *error);

/* Removes the files of processes that died before they had finished making a segment. */
void claim_sweep(const struct claim *claim);

void claim_free(struct claim *claim);
