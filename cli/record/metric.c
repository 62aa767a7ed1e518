/* What a metric's name means. */
#include "record/metric.h"

#include <ctype.h>

#include "util/pattern.h"
#include "util/text.h"

const char *const metric_source_names[] = {"unknown",  "process",   "heap",      "stage",
                                           "counter",  "gauge",     "histogram", "timer",
                                           "workload", "benchmark", NULL};

const char *const statistic_suffixes[] = {"", ".p90", ".p99", ".mean"};

static const struct built_in {
    const char *name;
    struct metric_meaning meaning;
    const char *short_name;
} built_ins[] = {
    {"wall_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_PROCESS}, "wall"},
    {"cpu_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_PROCESS}, "cpu"},
    {"user_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"sys_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"peak_rss_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_PROCESS}, "rss"},
    {"tree_peak_rss_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"minor_faults", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"major_faults", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"read_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"written_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"block_in", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"block_out", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"context_switches", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"instructions", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"cycles", {UNIT_COUNT, BETTER_LOWER, SOURCE_PROCESS}, NULL},
    {"allocs", {UNIT_COUNT, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"alloc_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"peak_heap_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"fsyncs", {UNIT_COUNT, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"socket_send_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"socket_recv_bytes", {UNIT_BYTES, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"fsync_p50_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_HEAP}, NULL},
    {"fsync_p99_seconds", {UNIT_SECONDS, BETTER_LOWER, SOURCE_HEAP}, NULL},
};

/* The first pattern that fits a name, less its labels and statistic, gives its meaning.
   Those with UNIT_COUNT are not in base units, but say which way is better, unless
   direction_by_words knows otherwise. */
static const struct {
    const char *pattern;
    enum unit unit;
    enum direction better;
} conventions[] = {
    {"*_bytes_per_second", UNIT_BYTES_PER_SECOND, BETTER_HIGHER},
    {"*_per_*second", UNIT_PER_SECOND, BETTER_HIGHER},
    {"*_per_seconds", UNIT_PER_SECOND, BETTER_HIGHER},
    {"*_seconds", UNIT_SECONDS, BETTER_LOWER},
    {"*_seconds_total", UNIT_SECONDS, BETTER_LOWER},
    {"*_seconds_p*", UNIT_SECONDS, BETTER_LOWER},
    {"*_seconds_max", UNIT_SECONDS, BETTER_LOWER},
    {"*_seconds_sum", UNIT_SECONDS, BETTER_LOWER},
    {"*_bytes", UNIT_BYTES, BETTER_LOWER},
    {"*_bytes_total", UNIT_BYTES, BETTER_LOWER},
    {"*_bytes_per_*", UNIT_BYTES, BETTER_LOWER},
    {"*_count", UNIT_COUNT, BETTER_UNKNOWN},
    {"*_latency*", UNIT_COUNT, BETTER_LOWER},
    {"*_ms", UNIT_COUNT, BETTER_LOWER},
    {"*_us", UNIT_COUNT, BETTER_LOWER},
    {"*_ns", UNIT_COUNT, BETTER_LOWER},
    {"*_micros_per_*", UNIT_COUNT, BETTER_LOWER},
    {"*_rss_mib", UNIT_COUNT, BETTER_LOWER},
    {"*_errors", UNIT_COUNT, BETTER_LOWER},
    {"*_errors_total", UNIT_COUNT, BETTER_LOWER},
    {"_tare_engine_demotions_total", UNIT_COUNT, BETTER_LOWER},
    {"_tare_engine_promotions_total", UNIT_COUNT, BETTER_LOWER},
    {"_tare_checkpoint_indeterminate_copies_total", UNIT_COUNT, BETTER_LOWER},
    {"_tare_*_commands*", UNIT_COUNT, BETTER_LOWER},
};

static const char *skip_scope(const char *name, const char *scope)
{
    const char *dot = text_starts_with(name, scope) ? strchr(name + strlen(scope), '.') : NULL;
    return dot ? dot + 1 : name;
}

static const char *skip_service(const char *name)
{
    return text_starts_with(name, "services.") ? name + strlen("services.")
                                               : skip_scope(name, "service.");
}

static const struct built_in *find_built_in(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (text_equals(name, built_ins[i].name))
            return &built_ins[i];
    return NULL;
}

static struct metric_meaning meaning_by_convention(const char *name)
{
    if (text_ends_with(name, ".count"))
        return (struct metric_meaning){0};
    OWNED char *words = format_text("_%.*s", (int)strcspn(name, "{"), name);
    static const char *const statistics[] = {".sum", ".mean", ".max", ".p50", ".p90", ".p99"};
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        if (text_ends_with(words, statistics[i]))
            words[strlen(words) - strlen(statistics[i])] = '\0';
    for (char *at = words; *at; at++)
        *at = (char)(*at == '.' ? '_' : tolower((unsigned char)*at));
    for (size_t i = 0; i < COUNT_OF(conventions); i++)
        if (wildcard_matches(conventions[i].pattern, words))
            return (struct metric_meaning){conventions[i].unit,
                                           direction_by_words(name, conventions[i].better),
                                           SOURCE_UNKNOWN};
    return (struct metric_meaning){0};
}

struct metric_meaning metric_meaning_of(const char *name)
{
    const char *in_service = skip_service(name);
    const char *bare = skip_scope(in_service, "stage.");
    const struct built_in *built_in = find_built_in(bare);
    struct metric_meaning meaning = built_in ? built_in->meaning : meaning_by_convention(bare);
    if (bare != in_service)
        meaning.source = SOURCE_STAGE;
    if (bare != in_service && text_starts_with(bare, "gc_"))
        meaning.better = BETTER_LOWER;
    return meaning;
}

bool metric_name_is_reserved(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (text_equals(name, built_ins[i].short_name))
            return true;
    return find_built_in(name) || skip_scope(skip_service(name), "stage.") != name;
}

void metric_offer_built_in_names(struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
        suggestion_offer(suggestion, built_ins[i].name);
        if (built_ins[i].short_name)
            suggestion_offer(suggestion, built_ins[i].short_name);
    }
}

enum statistic metric_statistic(const char *name)
{
    enum statistic statistic = STATISTIC_COUNT - 1;
    while (statistic && !text_ends_with(name, statistic_suffixes[statistic]))
        statistic--;
    return statistic;
}

char *metric_without_statistic(const char *name)
{
    return copy_bytes(name, strlen(name) - strlen(statistic_suffixes[metric_statistic(name)]));
}

char *metric_expand_short_name(const char *name)
{
    OWNED char *base = metric_without_statistic(name);
    const char *bare = skip_scope(skip_service(base), "stage.");
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (text_equals(bare, built_ins[i].short_name))
            return format_text("%.*s%s%s", (int)(bare - base), base, built_ins[i].name,
                               name + strlen(base));
    return copy_text(name);
}

bool metric_is_instructions(const char *name)
{
    return text_equals(skip_scope(name, "stage."), "instructions");
}

bool metric_is_headline(const struct metric *metric)
{
    static const char *const of_process[] = {"wall_seconds", "cpu_seconds", "peak_rss_bytes", NULL};
    static const char *const of_heap[] = {"allocs", "peak_heap_bytes", NULL};
    return text_find(metric->source == SOURCE_HEAP ? of_heap : of_process, metric->name) !=
           NAME_NOT_FOUND;
}

/* The two rates only repeat the time. */
bool metric_is_benchmarks_own(const struct metric *metric)
{
    return metric->source == SOURCE_BENCHMARK &&
           !IS_ONE_OF(metric->name, "bytes_per_second", "items_per_second");
}

bool metric_is_from_probe(const char *name)
{
    return pattern_find(PATTERN("\\Atare_(?:operator|engine|checkpoint|device_timer|copy_meter)_"),
                        SPAN_OF(skip_service(name)), NULL);
}

bool metric_is_rss(const char *name)
{
    const char *bare = skip_scope(skip_service(name), "stage.");
    return text_equals(bare, "peak_rss_bytes") || text_equals(bare, "tree_peak_rss_bytes") ||
           (bare != name && wildcard_matches("rss*_bytes", bare));
}
