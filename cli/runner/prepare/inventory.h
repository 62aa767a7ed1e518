/* An inventory: the digests of all that a resumed run must find unchanged. */
#pragma once

#include "runner/prepare/prepared_run.h"

/* Before a path: it differs from the commit; it is code; a hook might make it anew; it is an
   argument, which the trials themselves might write; a program might read it unasked. */
#define EDITED "edited "
#define CODE "code "
#define PRODUCT "product "
#define DATA "data "
#define SETTINGS "settings "
#define VARIABLE "variable "

/* By kind and path. `run_directory` may be NULL. */
struct text_pairs inventory_take(const struct prepared_run *run, const char *run_directory,
                                 const struct record *record);

/* Whether a cell has a setup or a `prepare`, which may make files anew. */
bool contract_has_hooks(const struct contract *contract);
