/* The names that programs give to hubs, operators, recorders and meters. */
#pragma once

#include "base/utf8.h"
#include "instruments/library.h"
#include "segment/layout.h"

/* Appends the name with invalid UTF-8 replaced, so that two names which a reader can't tell
   apart are one name. It uses malloc. On failure, sets tare_last_error. */
static inline bool given_name_append(struct buffer *out, const char *name, const char *of_what)
{
    size_t length = name ? strnlen(name, NAME_LIMIT + 1) : 0;
    if (length == 0 || length > NAME_LIMIT)
        return library_fail("%s needs a name of 1 to %d bytes", of_what, NAME_LIMIT);
    buffer_append_valid_utf8(out, name, length);
    return out->failed ? library_fail(OUT_OF_MEMORY) : true;
}
