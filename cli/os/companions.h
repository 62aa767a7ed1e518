/* Finds the files that come with tare, from where its own executable lies: beside it in a
   build tree, or in the libexec and lib folders of an installed prefix. */
#pragma once

#include "util/error.h"

/* Each gives an absolute path, which the caller frees, or NULL. */
char *companion_program(const char *name, struct error *error);
char *companion_library(const char *name, struct error *error);
