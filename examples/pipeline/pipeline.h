/* The parts of the example pipeline. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include <stdio.h>
#include <tare/tare.h>

enum {
    BATCH_ROWS = 65536,
    LETTERS = 26,
    GROUPS = LETTERS * LETTERS,
    TALLY_BYTES = BATCH_ROWS * sizeof(uint32_t),
};

_Noreturn void die(const char *what, const char *why);
void *checked(void *allocation);

/* A row for each byte of the file but the last: that byte, and the one after it. */
struct batch {
    size_t rows;
    uint8_t first[BATCH_ROWS];
    uint8_t second[BATCH_ROWS];
};

/* Where the filter runs. It keeps state there: for each position in a batch, a tally of the
   rows that it has kept. */
struct backend {
    tare_backend kind;
    const char *device_name;
    uint64_t memory_bytes;
    bool timing;
    const struct backend_calls *calls;
};

struct backend_calls {
    /* Sets keep[i] to 1 where both of the row's bytes are letters, and else to 0. */
    void (*filter)(struct backend *backend, const struct batch *batch, uint8_t *keep,
                   tare_operator *op);
    void (*clear_tallies)(struct backend *backend);
    /* Starts to copy the tallies to the host (a capture) or from it. False if it is not
       known whether the copy began. */
    bool (*start_copy)(struct backend *backend, tare_operation operation, uint32_t *host);
    /* Waits for that copy, and gives its receipt. False if it failed. */
    bool (*finish_copy)(struct backend *backend, tare_receipt *receipt);
    void (*close)(struct backend *backend);
};

struct backend *cpu_backend_open(bool timing);
/* NULL where there is no device. */
struct backend *opencl_backend_open(bool timing);

/* A queue of batches of group keys. Past `memory_limit` bytes they go to a file. */
struct spool {
    tare_engine *engine;
    uint64_t memory_limit;
    uint64_t memory_bytes;
    FILE *file;
    off_t file_end;
    struct spooled *oldest;
    struct spooled *newest;
};

void spool_push(struct spool *spool, const uint16_t *keys, size_t count);
/* Fills `keys` with the oldest batch. False if there is none. */
bool spool_pop(struct spool *spool, uint16_t *keys, size_t *count);
void spool_close(struct spool *spool);

/* With the backend's tallies, all that a query needs in order to go on. */
struct query_state {
    uint64_t rows_scanned;
    uint64_t counts[GROUPS];
};

struct checkpoint {
    struct query_state state;
    uint32_t tallies[BATCH_ROWS];
};

enum { CACHE_ENTRIES = 3 };

struct checkpoint_cache {
    tare_checkpoint *recorder;
    struct checkpoint *entries[CACHE_ENTRIES];
};

/* The checkpoint lasts until the next capture. */
const struct checkpoint *capture(struct checkpoint_cache *cache, struct backend *backend,
                                 const struct query_state *state);
/* From the checkpoint that was taken after that many rows. */
void restore(struct checkpoint_cache *cache, struct backend *backend, uint64_t rows_scanned,
             struct query_state *state);
void cache_close(struct checkpoint_cache *cache);

#endif
