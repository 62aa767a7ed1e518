/* The code of ELF files, to compare those that were built in different folders. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero for any other kind of file. Debug information is in none of the hashes. */
struct machine_code {
    uint64_t size;   /* of the instructions */
    uint64_t hash;   /* of those, and of the variables' first values */
    uint64_t loaded; /* a hash that covers the strings too */
    uint64_t layout; /* of a linked file, whose instructions hold the addresses of its strings */
    bool has_text;   /* among what is loaded */
};

bool has_machine_code(const char *path);

/* `text` may be NULL. */
struct machine_code machine_code_read(const char *path, const char *text);
