/* What Prometheus takes as a name, and the names that it sees. */
#include "snapshot/names.h"

#include "segment/buckets.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

static const char *name_problem(const char *name, const char *allowed, const char *complaint)
{
    size_t length = strnlen(name, NAME_LIMIT + 1);
    if (length == 0)
        return "is empty";
    if (length > NAME_LIMIT)
        return "is longer than 255 bytes";
    if (strspn(name, allowed) < length)
        return complaint;
    return name[0] >= '0' && name[0] <= '9' ? "starts with a digit" : NULL;
}

const char *metric_name_problem(const char *name)
{
    return name_problem(name, LETTERS DIGITS "_:", "may hold only letters, digits, _ and :");
}

const char *label_name_problem(const char *name)
{
    if (strcmp(name, "le") == 0 || strcmp(name, "gt") == 0 || strncmp(name, "__", 2) == 0)
        return "is reserved";
    return name_problem(name, LETTERS DIGITS "_", "may hold only letters, digits and _");
}

bool label_is_exporters(const char *name)
{
    return strcmp(name, "program") == 0 || strcmp(name, "pid") == 0;
}

static const char *second_name(const char *name)
{
    return strcmp(name, "pid") == 0 ? "tare_pid" : "tare_program";
}

bool labels_clash(const char *a, const char *b)
{
    return (label_is_exporters(a) && strcmp(b, second_name(a)) == 0) ||
           (label_is_exporters(b) && strcmp(a, second_name(b)) == 0);
}

const char *exporters_label(const struct snapshot_metric *metric, const char *name)
{
    for (size_t i = 0; i < metric->label_count; i++)
        if (strcmp(metric->label_names[i], name) == 0)
            return second_name(name);
    return name;
}

const char *bounds_problem(const uint64_t *bounds, size_t count)
{
    if (!bounds || count == 0 || count > BOUND_LIMIT)
        return "there must be 1 to 255 bounds";
    return bounds_ascend(bounds, count) ? NULL : "each bound must be above the one before";
}

enum series_type kind_series_type(enum series_kind kind)
{
    if (kind_is_counter(kind))
        return SERIES_COUNTER;
    if (kind_is_gauge(kind))
        return SERIES_GAUGE;
    if (kind == KIND_HISTOGRAM || kind == KIND_DOUBLE_HISTOGRAM)
        return SERIES_HISTOGRAM;
    return kind == KIND_TIMER ? SERIES_TIMER : SERIES_GAUGE_HISTOGRAM;
}

static void add_name(struct exported_names *exported, const char *stem, size_t length,
                     const char *suffix)
{
    char *name = exported->names[exported->count++];
    memcpy(mempcpy(name, stem, length), suffix, strlen(suffix) + 1);
}

void exported_names_make(struct exported_names *exported, const struct snapshot_metric *metric)
{
    const char *name = metric->name;
    enum series_type type = metric->type;
    const char *suffix = type == SERIES_COUNTER ? "_total" : type == SERIES_TIMER ? "_seconds" : "";
    size_t length = strnlen(name, NAME_LIMIT);
    bool has_suffix =
        length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
    exported->count = 0;
    add_name(exported, name, length, has_suffix || metric->exact_name ? "" : suffix);

    const char *own = exported->names[0];
    length = strlen(own);
    if (type == SERIES_COUNTER || type == SERIES_GAUGE)
        return;
    add_name(exported, own, length, "_bucket");
    if (type == SERIES_GAUGE_HISTOGRAM)
        return;
    add_name(exported, own, length, "_sum");
    add_name(exported, own, length, "_count");
    if (type == SERIES_TIMER)
        add_name(exported, own, length, "_max");
}
