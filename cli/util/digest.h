/* SHA-256 digests, as lower-case hexadecimal. */
#pragma once

#include <stddef.h>

#include "util/error.h"

struct digest {
    char hex[65];
};

struct digest digest_bytes(const void *bytes, size_t length);
bool digest_file(const char *path, struct digest *digest, struct error *error);
