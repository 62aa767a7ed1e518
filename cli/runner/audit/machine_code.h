/* Compares the code of two ELF files that were built in different folders. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool has_machine_code(const char *path);

/* Of all that is loaded, which debug information is not. 0 for any other kind of file. */
uint64_t machine_code_hash(const char *path);

/* False unless both have some. */
bool machine_code_differs(const char *a, const char *b);
