/* Names an interpreter's process after what it runs. Nothing here calls malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* If `program` is an interpreter, such as python3.11, and this process's command line names a
   script, module or archive, copies that name without its folder and suffix. */
bool interpreted_name(const char *program, char *name, size_t size);

/* The same for a command line of `length` bytes, with a NUL after each word. */
bool interpreted_name_in(const char *program, const char *words, size_t length, char *name,
                         size_t size);
