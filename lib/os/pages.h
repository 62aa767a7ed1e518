/* Memory straight from the system, with no malloc. In libtare the caller holds the lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed pages, which cost nothing until they are touched, or NULL. */
void *pages_map(size_t size);
/* Pages of an open file, shared with its other users, or NULL. */
void *pages_map_file(int file, uint64_t offset, size_t size);
void pages_unmap(void *pages, size_t size);
/* Gives their memory back. They stay mapped, and read as zeroes. */
void pages_empty(void *pages, size_t size);

/* Maps `size` bytes, from which pages_map takes from now on. None of the calls above but
   pages_map_file then enters the kernel, even if this one fails. */
bool pages_reserve(size_t size);
bool pages_are_reserved(void);
/* In a forked child: goes back to asking the system. */
void pages_end_reserve(void);
