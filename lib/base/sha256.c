/* SHA-256, after FIPS 180-4. */
#include "base/sha256.h"

#include <stdio.h>
#include <string.h>

/* The first 32 bits of the fractions of the cube roots of the first 64 primes. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

/* The same of the square roots of the first 8. */
void sha256_begin(struct sha256 *hash)
{
    *hash = (struct sha256){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                      0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static void expand(const unsigned char *block, uint32_t *schedule)
{
    for (size_t i = 0; i < 16; i++, block += 4)
        schedule[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 |
                      (uint32_t)block[2] << 8 | block[3];
    for (size_t i = 16; i < 64; i++) {
        uint32_t far = schedule[i - 15];
        uint32_t near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                      schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
}

/* The standard's eight variables stay in place, and the index of `a` moves instead. */
static void compress(uint32_t *state, const unsigned char *block)
{
    uint32_t schedule[64];
    uint32_t work[8];
    expand(block, schedule);
    memcpy(work, state, sizeof work);
#pragma GCC unroll 64
    for (unsigned round = 0; round < 64; round++) {
#define AT(position) work[((position)-round) % 8]
        uint32_t a = AT(0U);
        uint32_t e = AT(4U);
        uint32_t first = AT(7U) + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
                         ((e & AT(5U)) ^ (~e & AT(6U))) + round_constants[round] + schedule[round];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
                          ((a & AT(1U)) ^ (a & AT(2U)) ^ (AT(1U) & AT(2U)));
        AT(3U) += first;
        AT(7U) = first + second;
#undef AT
    }
    for (size_t i = 0; i < 8; i++)
        state[i] += work[i];
}

void sha256_add(struct sha256 *hash, const void *bytes, size_t length)
{
    for (const unsigned char *next = bytes; length;) {
        size_t filled = hash->length % sizeof hash->block;
        size_t part = sizeof hash->block - filled < length ? sizeof hash->block - filled : length;
        memcpy(hash->block + filled, next, part);
        if (filled + part == sizeof hash->block)
            compress(hash->state, hash->block);
        hash->length += part;
        next += part;
        length -= part;
    }
}

void sha256_finish(struct sha256 *hash, char hex[SHA256_HEX_SIZE])
{
    uint64_t bits = hash->length * 8;
    sha256_add(hash, "\x80", 1);
    while (hash->length % sizeof hash->block != sizeof hash->block - sizeof bits)
        sha256_add(hash, "", 1);
    for (int shift = 56; shift >= 0; shift -= 8)
        sha256_add(hash, &(unsigned char){(unsigned char)(bits >> shift)}, 1);
    for (size_t i = 0; i < 8; i++)
        snprintf(hex + 8 * i, 9, "%08x", hash->state[i]);
}
