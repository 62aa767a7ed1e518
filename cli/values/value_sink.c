/* Puts named values into one trial. */
#include "values/value_sink.h"

static uint32_t sink_metric(const struct value_sink *sink, const char *name)
{
    if (!*sink->prefix)
        return record_metric(sink->record, name);
    OWNED char *full = format_text("%s%s", sink->prefix, name);
    return record_metric(sink->record, full);
}

uint32_t sink_program_metric(const struct value_sink *sink, const char *name,
                             enum metric_source source)
{
    bool taken = metric_name_is_reserved(name);
    uint32_t metric = taken ? 0 : sink_metric(sink, name);
    if (taken || trial_find(sink->trial, metric)) {
        OWNED char *renamed = format_text("user.%s", name);
        metric = sink_metric(sink, renamed);
    }
    sink->record->metrics.items[metric].source = source;
    return metric;
}

void sink_mark_absent(const struct value_sink *sink, const char *name, const char *reason)
{
    uint32_t metric = sink_metric(sink, name);
    record_mark_absent(sink->record, sink->record->metrics.items[metric].name, reason);
}

void sink_add_real(const struct value_sink *sink, const char *name, double value)
{
    trial_set_real(sink->trial, sink_metric(sink, name), value);
}

void sink_add_count(const struct value_sink *sink, const char *name, uint64_t count)
{
    trial_set_unsigned(sink->trial, sink_metric(sink, name), count);
}

void sink_add_count_unless(const struct value_sink *sink, const char *name, uint64_t count,
                           const char *absent)
{
    if (absent)
        sink_mark_absent(sink, name, absent);
    else
        sink_add_count(sink, name, count);
}
