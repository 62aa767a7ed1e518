/* The queue between filter and aggregate, which spills to disk past its memory limit. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pipeline.h"

struct spooled {
    struct spooled *newer;
    size_t bytes;
    off_t offset; /* in the file, or -1 if the keys are here */
    uint16_t keys[];
};

static void demote(struct spool *spool, struct spooled *batch, const uint16_t *keys)
{
    if (!spool->file && !(spool->file = tmpfile()))
        die("making a spill file", strerror(errno));
    batch->offset = spool->file_end;
    spool->file_end += (off_t)batch->bytes;
    ssize_t written = pwrite(fileno(spool->file), keys, batch->bytes, batch->offset);
    if (written != (ssize_t)batch->bytes)
        die("spilling", strerror(written < 0 ? errno : ENOSPC));
    tare_engine_tier_add(spool->engine, TARE_TIER_DISK, batch->bytes);
    tare_engine_record_demotion(spool->engine, batch->bytes);
}

static void promote(struct spool *spool, const struct spooled *batch, uint16_t *keys)
{
    ssize_t got = pread(fileno(spool->file), keys, batch->bytes, batch->offset);
    if (got != (ssize_t)batch->bytes)
        die("reloading a spill", strerror(got < 0 ? errno : EIO));
    tare_engine_tier_sub(spool->engine, TARE_TIER_DISK, batch->bytes);
    tare_engine_record_promotion(spool->engine, batch->bytes);
}

void spool_push(struct spool *spool, const uint16_t *keys, size_t count)
{
    size_t bytes = count * sizeof *keys;
    bool fits = bytes <= spool->memory_limit - spool->memory_bytes;
    struct spooled *batch = checked(malloc(sizeof *batch + (fits ? bytes : 0)));
    *batch = (struct spooled){.bytes = bytes, .offset = -1};
    if (fits) {
        memcpy(batch->keys, keys, bytes);
        spool->memory_bytes += bytes;
        tare_engine_tier_add(spool->engine, TARE_TIER_HOST, bytes);
    } else {
        demote(spool, batch, keys);
    }
    *(spool->oldest ? &spool->newest->newer : &spool->oldest) = batch;
    spool->newest = batch;
}

bool spool_pop(struct spool *spool, uint16_t *keys, size_t *count)
{
    struct spooled *batch = spool->oldest;
    if (!batch) {
        spool->file_end = 0;
        return false;
    }
    if (batch->offset < 0) {
        memcpy(keys, batch->keys, batch->bytes);
        spool->memory_bytes -= batch->bytes;
        tare_engine_tier_sub(spool->engine, TARE_TIER_HOST, batch->bytes);
    } else {
        promote(spool, batch, keys);
    }
    *count = batch->bytes / sizeof *keys;
    spool->oldest = batch->newer;
    free(batch);
    return true;
}

void spool_close(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
}
