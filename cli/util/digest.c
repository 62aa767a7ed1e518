/* SHA-256 digests, from libmd. */
#include "util/digest.h"

#include <sha2.h>
#include <stdint.h>

struct digest digest_bytes(const void *bytes, size_t length)
{
    struct digest digest;
    SHA256Data(bytes, length, digest.hex);
    return digest;
}

bool digest_file(const char *path, struct digest *digest, struct error *error)
{
    return SHA256File(path, digest->hex) || fail_errno(error, "can't read %s", path);
}
