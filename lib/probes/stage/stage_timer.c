/* Reads one of the process's own timers. libtare-heap needs this and nothing else of stages, so it
   has a file to itself. */
#include "instruments/own_snapshot.h"
#include "probes/stage/stage_readings.h"

bool read_timer(uint64_t key, struct distribution *times, struct buffer *name)
{
    struct snapshot_process process = {0};
    bool found = key && own_series_read(key, &process) && process.series_count == 1 &&
                 process.series->metric->type == SERIES_TIMER;
    if (found) {
        *times = process.series->distribution;
        process.series->distribution = (struct distribution){0};
        if (name)
            series_append_name(process.series, name);
    }
    process_free(&process);
    return found;
}
