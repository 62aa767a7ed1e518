/* Reads what libtare-sites counted, and folds it into profiles. */
#pragma once

#include "profile/symbolizer.h"

/* Zero-initialise to use. One thread at a time may use it. */
struct sites {
    struct symbolizer symbolizer;
    VECTOR(struct buffer) files; /* that are yet to be folded */
};

/* Takes the files out of a folder of segments. */
void sites_collect(struct sites *sites, const char *folder);

/* Adds them as one run of a side, to a profile of each measure from PROFILE_ALLOC_BYTES. */
void sites_fold(struct sites *sites, struct profile profiles[HEAP_MEASURE_COUNT], enum side side,
                size_t run);

void sites_free(struct sites *sites);
