/* Prints the microseconds for an empty stage's begin and end. With an argument, each run also
   watches a timer that holds a wide spread of samples, and has some of its own. */
#include <tare/tare.h>

enum { RUNS = 2000 };

int main(int argc, char **argv)
{
    (void)argv;
    tare_timer hot = tare_timer_new("hot_seconds", "");
    for (uint64_t i = 0; i < 100000; i++)
        tare_timer_record(hot, 1000 + i * 10);
    tare_timing timing = tare_timer_begin(tare_timer_new("loop_seconds", ""));
    for (uint64_t i = 0; i < RUNS; i++) {
        tare_stage stage = tare_stage_begin("empty");
        if (argc > 1) {
            tare_stage_watch(stage, hot);
            tare_timer_record(hot, 1000 + i * 500);
        }
        if (!tare_stage_end(stage, 1))
            return 1;
    }
    printf("{\"stage_us\": %.3f}\n", (double)tare_timer_end(&timing) / 1e3 / RUNS);
    return 0;
}
