/* A small log cruncher. PLANT, set at build time, names the one function that is made slower. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PLANTED(name) (strcmp(PLANT, #name) == 0)

enum { RECORDS = 120000, WIDTH = 48, KEYS = 512, BATCH = 2000, WORKERS = 2 };

static char text[RECORDS][WIDTH];
static uint32_t values[RECORDS], keys[KEYS];
static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t total;
static void *volatile kept;

static void format_records(void)
{
    uint32_t state = 1;
    for (size_t i = 0; i < RECORDS; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = state >> 8;
        (void)snprintf(text[i], WIDTH, "%u,host-%u,GET /item/%u", values[i], state % 97,
                       state % 9973);
    }
}

/* More work, in a function that is inlined. */
static inline uint64_t checksum(const char *line)
{
    uint64_t sum = 0;
    for (int pass = 0; pass < (PLANTED(checksum) ? 6 : 2); pass++)
        for (const char *at = line; *at; at++)
            sum = (sum ^ (uint8_t)*at) * 1099511628211U;
    return sum;
}

/* A worse algorithm. */
static size_t find_key(uint32_t value)
{
    size_t low = 0;
    if (PLANTED(find_key)) {
        while (low < KEYS && keys[low] < value)
            low++;
        return low;
    }
    for (size_t high = KEYS; low < high;) {
        size_t middle = (low + high) / 2;
        if (keys[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Allocations, whose time is in libc. */
static size_t split_fields(const char *line)
{
    size_t fields = 0;
    for (const char *at = line; at; at = strchr(at + 1, ',')) {
        for (int i = 0; i < (PLANTED(split_fields) ? 3 : 0); i++) {
            kept = strdup(at);
            free(kept);
        }
        fields++;
    }
    return fields;
}

/* Copying, which is all in memmove. */
static void shift_window(const char *line)
{
    static char window[1 << 14];
    size_t size = PLANTED(shift_window) ? sizeof window : 512;
    memmove(window, window + WIDTH, size - WIDTH);
    memcpy(window + size - WIDTH, line, WIDTH);
    kept = window;
}

/* System calls, whose time is in the kernel. */
static void emit(FILE *out, const char *line)
{
    (void)fputs(line, out);
    if (PLANTED(emit) && line[1] < '3')
        (void)fflush(out);
}

/* A sleep. */
static void end_batch(FILE *out)
{
    (void)fflush(out);
    if (PLANTED(end_batch))
        usleep(300);
}

static int by_value(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* A lock that is held for too long. */
static void *digest_shard(void *argument)
{
    uint64_t state = (uintptr_t)argument + 1;
    if (PLANTED(digest_shard))
        pthread_mutex_lock(&total_lock);
    for (long i = 0; i < 9000000; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    if (!PLANTED(digest_shard))
        pthread_mutex_lock(&total_lock);
    total += state;
    pthread_mutex_unlock(&total_lock);
    return NULL;
}

int main(void)
{
    FILE *out = fopen("/dev/null", "w");
    if (!out)
        return 1;
    format_records();
    for (uint32_t i = 0; i < KEYS; i++)
        keys[i] = i << 15;
    for (size_t i = 0; i < RECORDS; i++) {
        total += checksum(text[i]) + split_fields(text[i]);
        for (uint32_t probe = 0; probe < 3; probe++)
            total += find_key(values[(i + probe) % RECORDS]);
        shift_window(text[i]);
        emit(out, text[i]);
        if (i % BATCH == 0)
            end_batch(out);
    }
    qsort(values, RECORDS, sizeof *values, by_value);
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, digest_shard, &workers[i]);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return fclose(out) != 0 || total == 0;
}
