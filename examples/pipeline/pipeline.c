/* A small columnar query engine, instrumented with an engine hub and a checkpoint recorder.
   It finds the commonest pairs of letters in a file:

     SELECT first, second, count(*) FROM file WHERE both are letters GROUP BY first, second

   After every few batches it is preempted, as a server's request may be: it captures its
   state, throws the live copy away, and restores it. The answer depends on that working. */
#include "pipeline.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BATCHES_PER_CHECKPOINT = 8, PAUSE_US = 40000, PAIRS_SHOWN = 5 };

static const char usage[] =
    "Usage: pipeline [OPTIONS] [FILE]\n"
    "Counts the pairs of letters in FILE, which is this machine's C library unless given.\n\n"
    "  --cpu           filter on the CPU, even if there is an OpenCL device\n"
    "  --memory BYTES  spill filtered rows to disk past this much (default 16384)\n"
    "  --no-timing     leave device timing off\n"
    "  --loop          repeat slowly until interrupted, for `tare top`\n";

struct options {
    const char *path;
    uint64_t memory_limit;
    bool cpu;
    bool timing;
    bool loop;
};

struct pipeline {
    struct options options;
    int input;
    tare_engine *engine;
    tare_operator *scan;
    tare_operator *filter;
    tare_operator *aggregate;
    struct backend *backend;
    struct spool spool;
    struct checkpoint_cache cache;
    struct query_state state;
    struct batch batch;
    uint8_t bytes[BATCH_ROWS + 1];
    uint8_t keep[BATCH_ROWS];
    uint16_t keys[BATCH_ROWS];
};

static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal_number)
{
    interrupted = signal_number;
}

void die(const char *what, const char *why)
{
    fprintf(stderr, "pipeline: %s: %s\n", what, why);
    exit(1);
}

void *checked(void *allocation)
{
    if (!allocation)
        die("allocating", "out of memory");
    return allocation;
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Outside every timed span, so that a viewer sees the tiers fill and empty. */
static void pause_for_viewers(const struct pipeline *pipeline)
{
    if (pipeline->options.loop && !interrupted)
        usleep(PAUSE_US);
}

static bool scan_batch(struct pipeline *pipeline)
{
    uint64_t began_ns = now_ns();
    struct batch *batch = &pipeline->batch;
    ssize_t size = pread(pipeline->input, pipeline->bytes, sizeof pipeline->bytes,
                         (off_t)pipeline->state.rows_scanned);
    if (size < 0)
        die(pipeline->options.path, strerror(errno));
    if (size < 2)
        return false;
    batch->rows = (size_t)size - 1;
    memcpy(batch->first, pipeline->bytes, batch->rows);
    memcpy(batch->second, pipeline->bytes + 1, batch->rows);
    pipeline->state.rows_scanned += batch->rows;
    tare_operator_record_batch(pipeline->scan, batch->rows, batch->rows, now_ns() - began_ns);
    return true;
}

static void filter_batch(struct pipeline *pipeline)
{
    uint64_t began_ns = now_ns();
    const struct batch *batch = &pipeline->batch;
    pipeline->backend->calls->filter(pipeline->backend, batch, pipeline->keep, pipeline->filter);
    size_t kept = 0;
    for (size_t row = 0; row < batch->rows; row++)
        if (pipeline->keep[row])
            pipeline->keys[kept++] = (uint16_t)(((batch->first[row] | 32) - 'a') * LETTERS +
                                                (batch->second[row] | 32) - 'a');
    tare_operator_record_batch(pipeline->filter, batch->rows, kept, now_ns() - began_ns);
    spool_push(&pipeline->spool, pipeline->keys, kept);
}

/* A batch's rows out are the groups that it opens. */
static bool aggregate_batch(struct pipeline *pipeline)
{
    size_t count;
    if (!spool_pop(&pipeline->spool, pipeline->keys, &count))
        return false;
    uint64_t began_ns = now_ns();
    size_t opened = 0;
    for (size_t row = 0; row < count; row++)
        opened += pipeline->state.counts[pipeline->keys[row]]++ == 0;
    tare_operator_record_batch(pipeline->aggregate, count, opened, now_ns() - began_ns);
    return true;
}

static void discard_state(struct pipeline *pipeline)
{
    pipeline->state = (struct query_state){0};
    pipeline->backend->calls->clear_tallies(pipeline->backend);
}

static uint64_t rows_counted(const struct query_state *state)
{
    uint64_t rows = 0;
    for (size_t group = 0; group < GROUPS; group++)
        rows += state->counts[group];
    return rows;
}

static void preempt(struct pipeline *pipeline)
{
    const struct checkpoint *saved = capture(&pipeline->cache, pipeline->backend, &pipeline->state);
    uint64_t rows_kept = 0;
    for (size_t row = 0; row < BATCH_ROWS; row++)
        rows_kept += saved->tallies[row];
    if (rows_kept != rows_counted(&saved->state))
        die("capturing", "the filter's tallies disagree with the aggregate");
    discard_state(pipeline);
    restore(&pipeline->cache, pipeline->backend, saved->state.rows_scanned, &pipeline->state);
}

static void run_query(struct pipeline *pipeline)
{
    discard_state(pipeline);
    for (size_t batches = BATCHES_PER_CHECKPOINT; batches == BATCHES_PER_CHECKPOINT;) {
        for (batches = 0; batches < BATCHES_PER_CHECKPOINT && scan_batch(pipeline); batches++) {
            filter_batch(pipeline);
            pause_for_viewers(pipeline);
        }
        while (aggregate_batch(pipeline))
            pause_for_viewers(pipeline);
        if (batches > 0)
            preempt(pipeline);
    }
    pause_for_viewers(pipeline);
}

static void open_backend(struct pipeline *pipeline)
{
#ifdef WITH_OPENCL
    if (!pipeline->options.cpu)
        pipeline->backend = opencl_backend_open(pipeline->options.timing);
#endif
    if (pipeline->backend)
        tare_engine_tier_set(pipeline->engine, TARE_TIER_DEVICE, pipeline->backend->memory_bytes);
    else
        pipeline->backend = cpu_backend_open(pipeline->options.timing);
}

static void plan_query(struct pipeline *pipeline)
{
    tare_engine *engine = pipeline->engine;
    tare_backend filter_backend = pipeline->backend->kind;
    pipeline->scan = tare_operator_register(engine, "scan", TARE_BACKEND_CPU);
    pipeline->filter = tare_operator_register(engine, "filter", filter_backend);
    pipeline->aggregate = tare_operator_register(engine, "aggregate", TARE_BACKEND_CPU);
    tare_operator_set_memory(pipeline->scan, sizeof pipeline->bytes + sizeof pipeline->batch);
    tare_operator_set_memory(pipeline->filter, pipeline->backend->memory_bytes);
    tare_operator_set_memory(pipeline->aggregate, sizeof pipeline->state.counts);
    const tare_plan_node plan[] = {
        {0, "aggregate", TARE_BACKEND_CPU, "count(*) by first, second", pipeline->aggregate},
        {1, "spool", TARE_BACKEND_CPU, "spills past the host tier's capacity", NULL},
        {2, "filter", filter_backend, "both bytes are letters", pipeline->filter},
        {3, "scan", TARE_BACKEND_CPU, pipeline->options.path, pipeline->scan},
    };
    if (!tare_engine_set_plan(engine, plan, sizeof plan / sizeof *plan))
        die("setting the plan", tare_last_error());
}

static void print_answer(struct query_state *state)
{
    printf("%" PRIu64 " pairs of letters in %" PRIu64 " rows", rows_counted(state),
           state->rows_scanned);
    for (size_t shown = 0; shown < PAIRS_SHOWN; shown++) {
        unsigned best = 0;
        for (unsigned group = 1; group < GROUPS; group++)
            best = state->counts[group] > state->counts[best] ? group : best;
        if (state->counts[best] == 0)
            break;
        printf("%s %c%c %" PRIu64, shown ? "," : ":", 'a' + best / LETTERS, 'a' + best % LETTERS,
               state->counts[best]);
        state->counts[best] = 0;
    }
    printf("\n\n");
}

static void print_device_time(const char *name, const tare_operation_snapshot *operation)
{
    const tare_durations *measured = &operation->device_execution.measured;
    printf("%-10s %" PRIu64 " copies, %" PRIu64 " bytes, ", name,
           operation->submitted_copies.samples, operation->submitted_copies.total_bytes);
    if (measured->samples > 0)
        printf("%.3f ms on the device\n", (double)measured->total_ns / 1e6);
    else
        printf("device time not measured\n");
}

/* From the typed snapshots. `tare dump` shows all of it, from outside. */
static void print_figures(const struct pipeline *pipeline)
{
    tare_engine_snapshot *engine = checked(tare_engine_snapshot_take(pipeline->engine));
    for (size_t i = 0; i < engine->operator_count; i++) {
        const tare_operator_snapshot *op = &engine->operators[i];
        printf("%-10s %" PRIu64 " rows in, %" PRIu64 " out, %" PRIu64 " batches of %.3f ms\n",
               op->name, op->rows_in, op->rows_out, op->batches, op->mean_batch_ms);
    }
    printf("%-10s %" PRIu64 " batches, %" PRIu64 " bytes\n", "spilled", engine->spill.demotions,
           engine->spill.spilled_bytes);
    tare_engine_snapshot_free(engine);
    tare_checkpoint_snapshot checkpoints = tare_checkpoint_read(pipeline->cache.recorder);
    print_device_time("captured", &checkpoints.capture);
    print_device_time("restored", &checkpoints.restore);
}

static const char *path_of_c_library(void)
{
    Dl_info found;
    void *symbol = dlsym(RTLD_NEXT, "strverscmp");
    return symbol && dladdr(symbol, &found) ? found.dli_fname : "/proc/self/exe";
}

static _Noreturn void refuse_usage(const char *problem)
{
    fprintf(stderr, "pipeline: %s; see pipeline --help\n", problem);
    exit(2);
}

static uint64_t parse_bytes(const char *text)
{
    errno = 0;
    uint64_t bytes = strtoull(text, NULL, 10);
    if (errno || bytes == 0 || text[strspn(text, "0123456789")])
        refuse_usage("--memory takes a whole number of bytes, from 1");
    return bytes;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option flags[] = {
        {"cpu", no_argument, NULL, 'c'},       {"memory", required_argument, NULL, 'm'},
        {"no-timing", no_argument, NULL, 'n'}, {"loop", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},      {0},
    };
    struct options options = {.memory_limit = 16384, .timing = true};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == '?')
            exit(2);
        if (flag == 'h')
            exit(fputs(usage, stdout) == EOF || fflush(stdout) != 0);
        if (flag == 'm')
            options.memory_limit = parse_bytes(optarg);
        options.cpu |= flag == 'c';
        options.loop |= flag == 'l';
        options.timing &= flag != 'n';
    }
    if (argc - optind > 1)
        refuse_usage("it reads one file");
    options.path = optind < argc ? argv[optind] : path_of_c_library();
    return options;
}

static void pipeline_open(struct pipeline *pipeline)
{
    pipeline->input = open(pipeline->options.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (pipeline->input < 0)
        die(pipeline->options.path, strerror(errno));
    pipeline->engine = tare_engine_new("pipeline");
    pipeline->cache.recorder = tare_checkpoint_new("query_state");
    if (!pipeline->engine || !pipeline->cache.recorder)
        die("libtare", tare_last_error());
    /* The host tier is the memory that can spill, which is the spool's. */
    pipeline->spool =
        (struct spool){.engine = pipeline->engine, .memory_limit = pipeline->options.memory_limit};
    tare_engine_tier_set_capacity(pipeline->engine, TARE_TIER_HOST, pipeline->spool.memory_limit);
    open_backend(pipeline);
    plan_query(pipeline);
}

static void pipeline_close(struct pipeline *pipeline)
{
    tare_operator_release(pipeline->scan);
    tare_operator_release(pipeline->filter);
    tare_operator_release(pipeline->aggregate);
    pipeline->backend->calls->close(pipeline->backend);
    tare_engine_tier_set(pipeline->engine, TARE_TIER_DEVICE, 0);
    cache_close(&pipeline->cache);
    spool_close(&pipeline->spool);
    close(pipeline->input);
}

int main(int argc, char **argv)
{
    static struct pipeline pipeline;
    pipeline.options = parse_options(argc, argv);
    pipeline_open(&pipeline);
    if (pipeline.options.loop) {
        signal(SIGINT, on_interrupt);
        signal(SIGTERM, on_interrupt);
    }
    printf("Filtering %s on %s\n", pipeline.options.path, pipeline.backend->device_name);
    fflush(stdout);
    do
        run_query(&pipeline);
    while (pipeline.options.loop && !interrupted);
    print_answer(&pipeline.state);
    print_figures(&pipeline);
    pipeline_close(&pipeline);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("writing the answer", strerror(errno));
    return 0;
}
