/* The filter on the CPU, which has no device clock to time its copies with. */
#include <stdlib.h>
#include <string.h>

#include "pipeline.h"

struct cpu_backend {
    struct backend backend;
    uint32_t tallies[BATCH_ROWS];
};

static bool is_letter(uint8_t byte)
{
    return (unsigned)((byte | 32) - 'a') < LETTERS;
}

static void filter(struct backend *backend, const struct batch *batch, uint8_t *keep,
                   tare_operator *op)
{
    (void)op; /* nothing is transferred */
    uint32_t *tallies = ((struct cpu_backend *)backend)->tallies;
    for (size_t row = 0; row < batch->rows; row++) {
        keep[row] = is_letter(batch->first[row]) && is_letter(batch->second[row]);
        tallies[row] += keep[row];
    }
}

static void clear_tallies(struct backend *backend)
{
    memset(((struct cpu_backend *)backend)->tallies, 0, TALLY_BYTES);
}

static bool start_copy(struct backend *backend, tare_operation operation, uint32_t *host)
{
    uint32_t *tallies = ((struct cpu_backend *)backend)->tallies;
    if (operation == TARE_OPERATION_CAPTURE)
        memcpy(host, tallies, TALLY_BYTES);
    else
        memcpy(tallies, host, TALLY_BYTES);
    return true;
}

static bool finish_copy(struct backend *backend, tare_receipt *receipt)
{
    /* The host's own clock would be no measure of a device. */
    *receipt = (tare_receipt){
        .timing = backend->timing, .succeeded = true, .answer = TARE_ANSWER_BACKEND_UNSUPPORTED};
    return true;
}

static void close_backend(struct backend *backend)
{
    free(backend);
}

static const struct backend_calls calls = {filter, clear_tallies, start_copy, finish_copy,
                                           close_backend};

struct backend *cpu_backend_open(bool timing)
{
    struct cpu_backend *cpu = checked(calloc(1, sizeof *cpu));
    cpu->backend = (struct backend){
        .kind = TARE_BACKEND_CPU,
        .device_name = "the CPU",
        .memory_bytes = TALLY_BYTES,
        .timing = timing,
        .calls = &calls,
    };
    return &cpu->backend;
}
