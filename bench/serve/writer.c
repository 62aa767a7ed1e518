/* Makes SERIES counters, then answers each line of its input with the number of requests
   that it has recorded and the time. With "busy", a thread records without a pause.
   Usage: writer SERIES [busy] */
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tare/tare.h>

static tare_counter *counters;
static size_t counter_count;
static _Atomic uint64_t recorded;

/* Every series is written between any two scrapes, which is the worst case for the caches. */
static void *record_forever(void *unused)
{
    tare_histogram sizes = tare_histogram_new("request_bytes", "Sizes of requests.");
    for (uint64_t done = 0;;) {
        for (size_t i = 0; i < counter_count; i++, done++) {
            tare_counter_add(counters[i], 1);
            tare_histogram_record(sizes, done % 4096);
        }
        atomic_store_explicit(&recorded, done, memory_order_relaxed);
    }
    return unused;
}

static void make_counters(void)
{
    tare_family_options options = {.labels = (const char *const[]){"route", "tenant"},
                                   .label_count = 2,
                                   .max_series = counter_count};
    tare_family *family =
        tare_family_new(TARE_KIND_COUNTER, "requests_total", "Requests served.", &options);
    for (size_t i = 0; i < counter_count; i++) {
        char route[32];
        char tenant[32];
        snprintf(route, sizeof route, "/route/%zu", i % 100);
        snprintf(tenant, sizeof tenant, "tenant-%zu", i / 100);
        counters[i] = tare_counter_with(family, TARE_LABELS(route, tenant));
        tare_counter_add(counters[i], i);
    }
}

int main(int argc, char **argv)
{
    counter_count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    if (counter_count == 0 || !(counters = calloc(counter_count, sizeof *counters)))
        return 2;
    make_counters();
    pthread_t thread;
    if (argc > 2 && pthread_create(&thread, NULL, record_forever, NULL) != 0)
        return 2;
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        printf("%" PRIu64 " %.6f\n", atomic_load(&recorded),
               (double)now.tv_sec + (double)now.tv_nsec / 1e9);
        fflush(stdout);
    }
    return 0;
}
