/* Turns the services' two readings into a trial's values. */
#include <errno.h>
#include <math.h>

#include "base/number.h"
#include "formats/prometheus/prometheus.h"
#include "os/machine.h"
#include "record/resources.h"
#include "runner/services/services.h"
#include "values/command_values.h"
#include "values/heap_values.h"
#include "values/instruments.h"

/* What was used between the readings, and the later one's peak. */
static void add_usage(const struct value_sink *sink, const struct service_usage *before,
                      const struct service_usage *after)
{
#define USED(field) saturating_subtract(after->field, before->field)
    uint64_t ticks = USED(user_ticks) + USED(sys_ticks);
    uint64_t cpu_ns = USED(cpu_ns);
    uint64_t sys_ns =
        ticks ? (uint64_t)((double)cpu_ns * (double)USED(sys_ticks) / (double)ticks) : 0;
    bool lacks_events = !after->minor_faults;
    int no_io = before->lacks_io || after->lacks_io || lacks_events ? ENOENT : 0;
    struct tree_usage used = {
        .whole_cpu_ns = {.value = after->lost_processes ? after->counted.value : cpu_ns},
        .user_ns = cpu_ns - sys_ns,
        .sys_ns = sys_ns,
        .peak_rss_bytes = after->peak_rss_bytes,
        .has_several = after->processes.count > 1,
        .lacks_events = lacks_events,
        .lost_processes = after->lost_processes,
        .minor_faults = USED(minor_faults),
        .major_faults = USED(major_faults),
        .context_switches = USED(context_switches),
        .read_bytes = {USED(read_bytes), no_io},
        .written_bytes = {USED(written_bytes), no_io},
        .block_in = USED(block_in),
        .block_out = USED(block_out),
    };
    command_values_add_tree(sink, &used, false);
    if (after->disowns && after->counted.error)
        record_warn(sink->record,
                    "%scpu_seconds lacks any worker that ended meanwhile: the service ignores "
                    "SIGCHLD, and perf events are denied here",
                    sink->prefix);
#undef USED
}

static bool add_resources(const struct value_sink *sink, const struct service *service,
                          struct error *error)
{
    const struct buffer *first = &service->readings[BEFORE_WORKLOAD].resources;
    const struct buffer *last = &service->readings[AFTER_WORKLOAD].resources;
    SCOPED(resources) before = {0};
    SCOPED(resources) after = {0};
    struct resource_use use;
    if (!resources_parse(buffer_text(first), first->length, "the snapshot before", &before,
                         error) ||
        !resources_parse(buffer_text(last), last->length, "the snapshot after", &after, error) ||
        !resources_difference(&before, &after, machine_ticks_per_second(), &use, error))
        return false;
    sink_add_real(sink, "cpu_seconds", use.cpu_seconds);
    sink_add_count(sink, "peak_rss_bytes", use.peak_rss_bytes);
    return true;
}

static void add_scraped(void *context, const char *name, enum metric_source source,
                        struct value value)
{
    const struct value_sink *sink = context;
    value.metric = sink_program_metric(sink, name, source);
    if (isinf(value_as_double(&value)))
        record_mark_absent(sink->record, sink->record->metrics.items[value.metric].name,
                           "it lies above the histogram's highest bucket");
    trial_set(sink->trial, value);
}

static bool add_metrics(struct value_sink sink, const struct service *service, struct error *error)
{
    const struct buffer *first = &service->readings[BEFORE_WORKLOAD].metrics;
    const struct buffer *last = &service->readings[AFTER_WORKLOAD].metrics;
    SCOPED(scrape) before = {0};
    SCOPED(scrape) after = {0};
    return prometheus_parse(buffer_text(first), first->length, "metrics before", &before, error) &&
           prometheus_parse(buffer_text(last), last->length, "metrics after", &after, error) &&
           prometheus_difference(&before, &after, add_scraped, &sink, error);
}

static bool add_service(const struct value_sink *sink, struct service *service, bool heap,
                        struct error *error)
{
    struct service_reading *before = &service->readings[BEFORE_WORKLOAD];
    struct service_reading *after = &service->readings[AFTER_WORKLOAD];
    /* With both, `start` is likely a client, such as `docker run`, of what `snapshot` reads. */
    if (service->written->snapshot && !add_resources(sink, service, error))
        return false;
    if (service->written->start && !service->written->snapshot)
        add_usage(sink, &before->usage, &after->usage);
    if (!snapshot_subtract(&after->instruments, &before->instruments))
        out_of_memory();
    if (heap && service->written->start && !service->written->snapshot)
        heap_values_add(sink, &after->instruments, 1);
    instruments_add(sink, &after->instruments, service->has_unread);
    return add_metrics(*sink, service, error);
}

/* Over the services that have the figure; absent if none has. */
static void add_sum(const struct services *services, const struct value_sink *sink,
                    const char *name)
{
    double sum = NAN;
    VECTOR_EACH (service, &services->list) {
        OWNED char *own = format_text("service.%s.%s", service->written->name, name);
        double value = trial_get_named(sink->record, sink->trial, own);
        if (isnan(value) && (service->written->start || service->written->snapshot)) {
            sink_mark_absent(sink, name, "a service lacks it");
            return;
        }
        if (!isnan(value))
            sum = isnan(sum) ? value : sum + value;
    }
    if (isnan(sum))
        sink_mark_absent(sink, name, "no service has `start` or `snapshot`");
    else
        sink_add_real(sink, name, sum);
}

bool services_add_values(struct services *services, struct record *record, struct trial *trial,
                         struct error *error)
{
    VECTOR_EACH (service, &services->list) {
        OWNED char *prefix = format_text("service.%s.", service->written->name);
        struct value_sink sink = {record, trial, prefix};
        if (!add_service(&sink, service, services->contract->heap, error))
            return fail_within(error, "service %s", service->written->name);
    }
    struct value_sink sums = {record, trial, "services."};
    if (services->list.count) {
        add_sum(services, &sums, "cpu_seconds");
        add_sum(services, &sums, "peak_rss_bytes");
    }
    return true;
}

void services_write_resources(const struct services *services, enum moment moment,
                              struct buffer *out)
{
    VECTOR_EACH (service, &services->list) {
        const struct service_reading *reading = &service->readings[moment];
        const struct process_tree *first = &service->readings[BEFORE_WORKLOAD].usage.processes;
        if (reading->resources.length)
            buffer_printf(out, "%s\n", reading->resources.data);
        else if (reading->usage.processes.count && first->count)
            service_usage_write_pod(&reading->usage, service->written->name,
                                    first->items[0].start_ticks, out);
    }
}
