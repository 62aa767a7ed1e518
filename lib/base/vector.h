/* A growing array of any item type: `VECTOR(struct row) rows = {0};`, or
   `struct rows VECTOR_OF(struct row);` for a type that functions can take. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VECTOR_OF(type)                                                                            \
    {                                                                                              \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }
#define VECTOR(type) struct VECTOR_OF(type)

/* Appends a zeroed item and gives its address, or NULL without memory. Earlier
   addresses into the vector end here. */
#define vector_try_push(vector)                                                                    \
    ((__typeof__((vector)->items))vector_append_item(&(vector)->items, &(vector)->count,           \
                                                     &(vector)->capacity,                          \
                                                     sizeof(__typeof__(*(vector)->items))))

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count > 1                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare)  \
         : (void)0)

#define vector_free(vector)                                                                        \
    (free((void *)(vector)->items), (vector)->items = NULL,                                        \
     (void)((vector)->count = (vector)->capacity = 0))

/* For the macro above; `items_field` is the address of the `items` pointer. */
void *vector_append_item(void *items_field, size_t *count, size_t *capacity, size_t item_size);
