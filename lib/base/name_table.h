/* The project's map: gives each distinct name an index, counting from 0 in the
   order of arrival. Values live in a vector beside it, under the same index. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

#define NAME_NOT_FOUND SIZE_MAX

struct name_entry {
    char *name; /* a copy, NUL-terminated, at one address until the table is freed */
    size_t length;
    uint64_t hash;
};

/* Zero-initialise to use. */
struct name_table {
    VECTOR(struct name_entry) entries;
    uint32_t *slots; /* an entry's index plus one, or 0 */
    size_t slot_count;
    size_t longest; /* of the names, in bytes */
};

/* FNV-1a, then mixed. Saved records depend on it through their coin tosses. */
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);

size_t name_table_find(const struct name_table *table, const char *name, size_t length);

/* The name's index, which is the old count if it is new; NAME_NOT_FOUND
   without memory. */
size_t name_table_add(struct name_table *table, const char *name, size_t length);

void name_table_free(struct name_table *table);
