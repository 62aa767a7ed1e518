/* Allocation for the program. Running out of memory ends it with a message and
   exit code 2, so callers don't check. The library never uses these. */
#pragma once

#include "base/buffer.h"
#include "base/name_table.h"
#include "base/vector.h"

_Noreturn void out_of_memory(void);

/* Unless NULL, it is called before the message is printed. It must not allocate. */
extern void (*before_out_of_memory)(void);

__attribute__((returns_nonnull)) static inline void *must_have(void *allocation)
{
    if (!allocation)
        out_of_memory();
    return allocation;
}

/* Locals that are released when their scope ends, by whichever way. Each needs an initial value.
     OWNED char *path = format_text(...);   a pointer or a vector, given to free()
     SCOPED(buffer) text = {0};             a struct NAME, given to NAME_free() */
#define OWNED __attribute__((cleanup(free_first_word)))
#define SCOPED(name) __attribute__((cleanup(name##_free))) struct name

static inline void free_first_word(const void *variable)
{
    void *allocation;
    memcpy(&allocation, variable, sizeof allocation);
    free(allocation);
}

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* NULL stays NULL. */
char *copy_text(const char *text);
__attribute__((returns_nonnull)) char *copy_bytes(const char *bytes, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Frees `*field` and puts a copy of `text` there. */
void replace_text(char **field, const char *text);

#define vector_push(vector) ((__typeof__((vector)->items))must_have(vector_try_push(vector)))

/* The contents, which the caller frees. */
static inline char *buffer_take(struct buffer *buffer)
{
    return must_have(buffer_release(buffer));
}

/* The name's index, which is the table's old count if it is new. */
size_t name_table_intern(struct name_table *table, const char *name);
size_t name_table_intern_bytes(struct name_table *table, const void *key, size_t length);
