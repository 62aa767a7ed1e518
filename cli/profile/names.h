/* What a function's name says, in C, C++, Rust and Go. */
#pragma once

#include <stdbool.h>

/* A symbol as its author would write it: demangled, and without arguments, template arguments or
   the suffix of a compiler's clone. The caller frees it. */
char *name_readable(const char *symbol);

/* Whether a function that was built into a program belongs to its language's own library. `file`
   may be NULL. */
bool name_is_standard(const char *name, const char *file, bool is_go);
