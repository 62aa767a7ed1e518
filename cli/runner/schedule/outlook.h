/* The early warning that a run is hopeless as it is set. */
#pragma once

#include "runner/schedule/progress.h"

/* Zero-initialise to use. */
struct outlook {
    uint32_t round;
    size_t hopeless; /* cells, in that round */
    bool has_warned;
};

/* For after each round of a cell that was judged. It warns once in a run. */
void outlook_check(struct outlook *outlook, struct progress *progress, const struct record *record,
                   size_t cell, const struct standing *standing);
