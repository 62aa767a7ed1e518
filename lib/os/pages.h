/* Memory straight from the system, with no malloc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed pages, which cost nothing until they are touched, or NULL. */
void *pages_map(size_t size);
/* Pages of an open file, shared with its other users, or NULL. */
void *pages_map_file(int file, uint64_t offset, size_t size);
void pages_unmap(void *pages, size_t size);
/* Gives their memory back. They stay mapped, and read as zeroes. */
void pages_empty(void *pages, size_t size);
