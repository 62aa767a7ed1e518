/* Counts allocations by their stacks. Any thread may call these, and they keep errno. */
#pragma once

#include <stddef.h>

/* Gives its block back, which may be NULL. */
void *sites_take(void *block, size_t size);

/* Before the block is freed, since its address may then be given out again. */
void sites_forget(const void *block);
