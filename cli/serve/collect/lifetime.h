/* When a process began and how it ended, as series of its reading. They are then merged, folded
   and saved like any other. */
#pragma once

#include "snapshot/snapshot.h"

void lifetime_add_series(struct snapshot_process *reading);
