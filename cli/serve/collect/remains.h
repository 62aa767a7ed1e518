/* The segments of processes that died, which stay as evidence once they have been folded. They
   take REMAINS_SUFFIX, so that nothing counts them again. */
#pragma once

#include "serve/collect/claim.h"

/* Keeps a folded segment, or removes it if its process is known not to have crashed. Sets errno
   if it stays under its old name. */
bool remains_retire(const struct claim *claim, const char *segment);

/* Removes those past the limits. */
void remains_trim(const struct claim *claim);
