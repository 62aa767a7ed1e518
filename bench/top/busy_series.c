/* Keeps COUNTERS counters, GAUGES gauges and TIMERS timers changing, until its input ends.
   Each timer's samples spread from 100 µs to 1 ms, over some 400 buckets. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <tare/tare.h>

enum { WARMING_ROUNDS = 1000, ROUND_MS = 100 };

static uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 33;
}

static void change_all(tare_family *const families[3], const long counts[3], int samples)
{
    for (int kind = 0; kind < 3; kind++) {
        for (long i = 0; i < counts[kind]; i++) {
            char shard[24];
            (void)snprintf(shard, sizeof shard, "%ld", i);
            if (kind == 0)
                tare_counter_add(tare_counter_with(families[0], TARE_LABELS(shard)),
                                 next_random() % 100);
            if (kind == 1)
                tare_gauge_set(tare_gauge_with(families[1], TARE_LABELS(shard)),
                               (int64_t)(next_random() % 100));
            for (int sample = 0; kind == 2 && sample < samples; sample++)
                tare_timer_record(tare_timer_with(families[2], TARE_LABELS(shard)),
                                  100000 + next_random() % 900000);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("Usage: busy_series COUNTERS GAUGES TIMERS\n", stderr);
        return 2;
    }
    const long counts[] = {strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10),
                           strtol(argv[3], NULL, 10)};
    tare_family_options options = {.labels = (const char *[]){"shard"}, .label_count = 1};
    tare_family *const families[] = {
        tare_family_new(TARE_KIND_COUNTER, "requests_total", "Requests", &options),
        tare_family_new(TARE_KIND_GAUGE, "queue_depth", "Requests waiting", &options),
        tare_family_new(TARE_KIND_TIMER, "request_seconds", "Time to answer", &options),
    };
    change_all(families, counts, WARMING_ROUNDS);
    puts("ready");
    (void)fflush(stdout);
    while (poll(&(struct pollfd){.events = POLLIN}, 1, ROUND_MS) == 0)
        change_all(families, counts, 1);
    return 0;
}
