/* Growth of a vector. */
#include "base/vector.h"

#include <string.h>

void *vector_append_item(void *items_field, size_t *count, size_t *capacity, size_t item_size)
{
    char *items;
    memcpy(&items, items_field, sizeof items);
    if (*count == *capacity) {
        size_t grown = *capacity ? *capacity * 2 : 2;
        items = reallocarray(items, grown, item_size);
        if (!items)
            return NULL;
        memcpy(items_field, &items, sizeof items);
        *capacity = grown;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
