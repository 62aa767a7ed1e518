/* The lines of the Checkpoints view. */
#include "top/views/checkpoint_lines.h"

#include <math.h>

#include "probes/meter/checkpoint_section.h"
#include "util/text.h"

static const struct probe_type *const probes[] = {&checkpoint_probe, &device_timer_probe,
                                                  &copy_meter_probe};
static const char *const copy_names[] = {"submitted", "indeterminate"};
static const char *const outcome_names[] = {"measured", "not_requested", "failed_or_unproven",
                                            "not_reported", "unavailable"};

size_t checkpoint_owner_count(const struct snapshot_process *process)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const struct meter_section *section = process_section(process, probes[i]);
        count += section ? section->count : 0;
    }
    return count;
}

static struct tally tally_durations(const tare_durations *durations)
{
    return (struct tally){.count = durations->samples,
                          .has_amounts = true,
                          .total = durations->total_ns,
                          .max = durations->max_ns};
}

static struct tally tally_copies(const tare_copies *copies)
{
    return (struct tally){.count = copies->samples,
                          .has_amounts = true,
                          .total = copies->total_bytes,
                          .max = copies->max_bytes,
                          .commands = copies->total_commands,
                          .most_commands = copies->max_commands};
}

static struct tally tally_outcome(const tare_device_execution *device, size_t outcome)
{
    const struct tally tallies[COUNT_OF(outcome_names)] = {
        tally_durations(&device->measured),
        {.count = device->not_requested},
        {.count = device->failed_or_unproven},
        {.count = device->not_reported},
        {.count = device->unavailable,
         .reason = unavailable_reason_name(device->last_unavailable_reason)},
    };
    return tallies[outcome];
}

static bool recorder_line(const tare_checkpoint_snapshot *recorder, size_t at,
                          struct checkpoint_line *line)
{
    static const struct {
        const char *const *names;
        size_t count;
    } kinds[LINE_KINDS] = {{host_phase_names, HOST_PHASE_COUNT},
                           {copy_names, COUNT_OF(copy_names)},
                           {outcome_names, COUNT_OF(outcome_names)},
                           {cache_phase_names, CACHE_PHASE_COUNT}};
    for (line->kind = LINE_HOST; line->kind < LINE_KINDS && at >= kinds[line->kind].count;
         line->kind++)
        at -= kinds[line->kind].count;
    if (line->kind == LINE_KINDS)
        return false;
    line->name = kinds[line->kind].names[at];
    line->of_recorder = true;
    line->place = at;
    line->sides = line->kind == LINE_CACHE ? 1 : 2;
    for (int side = 0; side < line->sides; side++) {
        const tare_operation_snapshot *operation = side ? &recorder->restore : &recorder->capture;
        if (line->kind == LINE_HOST)
            line->tallies[side] = tally_durations(&operation->phases[at]);
        else if (line->kind == LINE_COPIES)
            line->tallies[side] =
                tally_copies(at ? &operation->indeterminate_copies : &operation->submitted_copies);
        else if (line->kind == LINE_DEVICE)
            line->tallies[side] = tally_outcome(&operation->device_execution, at);
        else
            line->tallies[side] = tally_durations(&recorder->cache[at]);
    }
    return true;
}

static bool meter_line(const struct probe_type *probe, const struct meter_reading *meter,
                       size_t position, struct checkpoint_line *line)
{
    *line = (struct checkpoint_line){.owner = meter->name, .sides = 1};
    if (probe == &checkpoint_probe)
        return recorder_line(&meter->figures.checkpoint, position, line);
    bool is_timer = probe == &device_timer_probe;
    if (position >= (is_timer ? COUNT_OF(outcome_names) : 1))
        return false;
    line->kind = is_timer ? LINE_DEVICE : LINE_COPIES;
    line->name = is_timer ? outcome_names[position] : "copies";
    line->tallies[0] = is_timer ? tally_outcome(&meter->figures.device, position)
                                : tally_copies(&meter->figures.copies);
    return true;
}

bool checkpoint_line_at(const struct snapshot_process *process, size_t owner, size_t position,
                        struct checkpoint_line *line)
{
    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        const struct meter_section *section = process_section(process, probes[i]);
        if (section && owner < section->count)
            return meter_line(probes[i], &section->meters[owner], position, line);
        owner -= section ? section->count : 0;
    }
    return false;
}

int checkpoint_trend(const struct watch *watch, const struct checkpoint_line *line, int side,
                     double values[HISTORY_LENGTH])
{
    static const char *const series[LINE_KINDS][2] = {
        [LINE_HOST] = {"tare_checkpoint_host_calls_total", "tare_checkpoint_host_seconds_total"},
        [LINE_COPIES] = {"tare_checkpoint_submitted_bytes_total",
                         "tare_checkpoint_indeterminate_bytes_total"},
        [LINE_DEVICE] = {"tare_checkpoint_device_receipts_total",
                         "tare_checkpoint_device_seconds_total"},
        [LINE_CACHE] = {"tare_checkpoint_cache_calls_total", "tare_checkpoint_cache_seconds_total"},
    };
    const char *const *names = series[line->kind];
    const char *operation = side ? "restore" : "capture";
    const char *const of_side[] = {line->owner, operation, NULL};
    const char *const of_line[] = {line->owner, operation, line->name, NULL};
    const char *const of_cache[] = {line->owner, line->name, NULL};
    if (line->kind == LINE_COPIES)
        return watch_trend(watch, watch_find(watch, names[line->place], of_side), values);
    const char *const *labels = line->kind == LINE_CACHE ? of_cache : of_line;
    int count = watch_trend(watch, watch_find(watch, names[0], labels), values);
    if (!line->tallies[side].has_amounts)
        return count;
    double seconds[HISTORY_LENGTH];
    int timed = watch_trend(
        watch, watch_find(watch, names[1], line->kind == LINE_DEVICE ? of_side : labels), seconds);
    for (int i = 0; i < count; i++)
        values[i] = i < timed && values[i] > 0 ? seconds[i] / values[i] : NAN;
    return count;
}
