/* Leftovers: what an earlier build left in a folder, and a side's build took for its own. */
#pragma once

#include "runner/audit/inquiry.h"

/* May build a side once more, in a worktree that lasts until `origins_free`. */
enum step leftovers_check(const struct inquiry *inquiry, struct error *error);
