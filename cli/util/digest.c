/* SHA-256 digests, from the library's. */
#include "util/digest.h"

#include "os/files.h"

struct digest digest_bytes(const void *bytes, size_t length)
{
    struct digest digest;
    struct sha256 hash;
    sha256_begin(&hash);
    sha256_add(&hash, bytes, length);
    sha256_finish(&hash, digest.hex);
    return digest;
}

bool digest_file(const char *path, struct digest *digest, struct error *error)
{
    return file_sha256(path, digest->hex) || fail_errno(error, "can't read %s", path);
}
