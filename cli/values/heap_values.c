/* --heap: preloading libtare-heap, and what it counted as a trial's values. */
#include "values/heap_values.h"

#include <errno.h>
#include <unistd.h>

#include "base/number.h"
#include "os/companions.h"
#include "probes/heap/heap_hooks.h"
#include "probes/heap/heap_section.h"
#include "util/pattern.h"

/* By its soname, which a package without the development files has too. */
static char *find_library(struct error *error)
{
    return companion_library("libtare-heap.so.1", error);
}

bool heap_check(struct error *error)
{
    OWNED char *path = find_library(error);
    return path != NULL;
}

static char *make_preloadable(const char *path, const char *scratch, struct error *error)
{
    /* LD_PRELOAD has no quoting: it splits at a space or colon, and expands $LIB and the like. */
    const char *unsafe = " :$";
    if (!path || !strpbrk(path, unsafe))
        return copy_text(path);
    OWNED char *link = format_text("%s%s", scratch, strrchr(path, '/'));
    if (strpbrk(link, unsafe))
        error_set(error, "can't preload %s; set TMPDIR to a path with no space, colon or $", path);
    else if (symlink(path, link) != 0 && errno != EEXIST)
        error_set_errno(error, "can't make %s", link);
    else
        return copy_text(link);
    return NULL;
}

char *heap_locate(const char *scratch, struct error *error)
{
    OWNED char *path = find_library(error);
    return make_preloadable(path, scratch, error);
}

char *heap_locate_sites(const char *scratch, struct error *error)
{
    OWNED char *path = companion_program("libtare-sites.so", error);
    return make_preloadable(path, scratch, error);
}

static void put_first(struct text_pairs *environment, const char *variable, const char *item)
{
    const char *own = text_pairs_get(environment, variable);
    const char *rest = own ? own : getenv(variable);
    OWNED char *list = rest && *rest ? format_text("%s:%s", item, rest) : copy_text(item);
    text_pairs_set(environment, variable, list);
}

void heap_preload(const char *library, struct text_pairs *environment)
{
    put_first(environment, "LD_PRELOAD", library);
    /* A program with AddressSanitizer refuses to start behind another library otherwise. */
    put_first(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

struct heap_sum {
    struct heap_section total;
    const char *own_allocator, *own_runtime; /* a program that has one */
    struct distribution syncs;
    uint64_t untimed_syncs, sent_bytes, received_bytes;
};

static void add_series(struct heap_sum *sum, const struct snapshot_series *series)
{
    const char *name = series->metric->name;
    uint64_t *count = text_equals(name, UNTIMED_COUNTER_NAME)    ? &sum->untimed_syncs
                      : text_equals(name, SENT_COUNTER_NAME)     ? &sum->sent_bytes
                      : text_equals(name, RECEIVED_COUNTER_NAME) ? &sum->received_bytes
                                                                 : NULL;
    if (count && series->metric->type == SERIES_COUNTER)
        *count = saturating_add(*count, series->value.as_unsigned);
    if (text_equals(name, SYNC_TIMER_NAME) && series->metric->type == SERIES_TIMER &&
        !distribution_add(&sum->syncs, &series->distribution))
        out_of_memory();
}

/* Only the highest of these in a trial is counted. The lower ones merely start or serve it, and
   what they allocate follows the size of their environment, and would drown a change in its counts.
 */
enum standing {
    STANDING_WRAPPER,
    STANDING_BIN_SH,
    STANDING_SHELL,
    STANDING_UTILITY,
    STANDING_FILTER,
    STANDING_PROGRAM
};

/* Whether a command names it by a path that is not the system's, as with one's own build of a
 * shell. */
static bool is_named_build(const struct record *record, const char *program)
{
    OWNED char *end = format_text("/%s", program);
    VECTOR_EACH (setting, &record->settings)
        if (text_ends_with(setting->key, end) &&
            pattern_find(PATTERN("\\Asha256\\.\\w++\\.(?!(?:/usr)?/bin/)"), SPAN_OF(setting->key),
                         NULL))
            return true;
    return false;
}

/* `subject` is the side's executable, which may have been found through PATH. */
static enum standing standing_of(const struct snapshot_process *process,
                                 const struct record *record, const char *subject)
{
    const struct heap_section *heap = process_section(process, &heap_probe);
    const char *slash = subject ? strrchr(subject, '/') : NULL;
    if (!process->program || is_named_build(record, process->program) ||
        (slash && text_equals(slash + 1, process->program) &&
         !pattern_find(PATTERN("\\A(?:/usr)?/bin/"), SPAN_OF(subject), NULL)))
        return STANDING_PROGRAM;
    struct span name = SPAN_OF(process->program);
    if (pattern_find(PATTERN("\\A(?:da)?sh\\z"), name, NULL))
        return STANDING_BIN_SH;
    if (pattern_find(PATTERN("\\A(?:ba|a|z|m?k|t?c|fi)sh\\z"), name, NULL))
        return STANDING_SHELL;
    if (pattern_find(
            PATTERN("\\A(?:cat|tee|head|tail|wc|seq|mkdir|mktemp|rm|touch|(?:dir|base)name|"
                    "readlink|realpath|date|sleep|nproc)\\z"),
            name, NULL))
        return STANDING_UTILITY;
    if (pattern_find(
            PATTERN(
                "\\A(?:[ef]?grep|sed|[gm]?awk|jq|sort|uniq|cut|tr|paste|column|bc|expr|"
                "printf|ls|cp|mv|du|stat|diff|cmp|(?:md5|sha\\d++|ck)sum|g?make|ninja|ctest)\\z"),
            name, NULL))
        return STANDING_FILTER;
    return heap && heap->started &&
                   pattern_find(
                       PATTERN("\\A(?:timeout|time|env|(?:io)?nice|taskset|chrt|numactl|"
                               "nohup|setsid|setarch|stdbuf|flock|prlimit|unshare|xargs)\\z"),
                       name, NULL)
               ? STANDING_WRAPPER
               : STANDING_PROGRAM;
}

static void add_process(struct heap_sum *sum, const struct snapshot_process *process,
                        bool is_counted)
{
    const struct heap_section *heap = process_section(process, &heap_probe);
    if (!heap || heap->coverage == HEAP_UNDECIDED || process->incomplete)
        return;
    struct heap_section *total = &sum->total;
    total->loaded = saturating_add(total->loaded, heap->loaded);
    total->started = saturating_add(total->started, heap->started);
    if (!is_counted)
        return;
    total->allocs = saturating_add(total->allocs, heap->allocs);
    total->alloc_bytes = saturating_add(total->alloc_bytes, heap->alloc_bytes);
    if (heap->peak_bytes > total->peak_bytes)
        total->peak_bytes = heap->peak_bytes;
    if (heap->coverage == HEAP_OWN_ALLOCATOR)
        sum->own_allocator = process->program;
    if (heap->coverage == HEAP_OWN_RUNTIME)
        sum->own_runtime = process->program;
    for (size_t i = 0; i < process->series_count; i++)
        add_series(sum, &process->series[i]);
}

/* Why neither allocations nor syncs were all seen, or NULL. The caller frees it. */
static char *why_unseen(const struct heap_sum *sum)
{
    if (sum->own_runtime)
        return format_text("%s is a Go program, which allocates and syncs without libc",
                           sum->own_runtime);
    if (sum->total.loaded >= sum->total.started)
        return NULL;
    return format_text("%s was out of libtare-heap's reach: it is statically linked, has another "
                       "user ID, lost its environment, or was killed as it started",
                       sum->total.loaded ? "a program that the command started" : "the program");
}

static void add_sync_quantile(const struct value_sink *sink, const char *name,
                              const struct distribution *syncs, double fraction, const char *unseen)
{
    uint64_t nanoseconds;
    if (!unseen && distribution_quantile(syncs, fraction, &nanoseconds))
        sink_add_real(sink, name, (double)nanoseconds / 1e9);
    else
        sink_mark_absent(sink, name, unseen ? unseen : "there was no fsync");
}

void heap_values_add(const struct value_sink *sink, const struct snapshot *snapshot,
                     size_t commands)
{
    struct heap_sum sum = {.total.started = commands};
    const char *subject = sink->record->provenance.subjects[sink->trial->side].executable;
    enum standing highest = STANDING_WRAPPER;
    for (size_t i = 0; i < snapshot->process_count; i++) {
        enum standing standing = standing_of(&snapshot->processes[i], sink->record, subject);
        highest = standing > highest ? standing : highest;
    }
    for (size_t i = 0; i < snapshot->process_count; i++) {
        enum standing standing = standing_of(&snapshot->processes[i], sink->record, subject);
        add_process(&sum, &snapshot->processes[i], standing == highest);
        if (standing == STANDING_SHELL && standing != highest)
            text_pairs_set(
                &sink->record->settings, REMARK_SETTING "shell",
                "A shell's own allocations are left out, since it started other programs");
        if (standing == STANDING_FILTER && standing != highest) {
            OWNED char *key = format_text(REMARK_SETTING "heap.%s", snapshot->processes[i].program);
            OWNED char *remark =
                format_text("The allocations of %s are left out, since it serves another program",
                            snapshot->processes[i].program);
            text_pairs_set(&sink->record->settings, key, remark);
        }
    }
    OWNED char *unseen = why_unseen(&sum);
    OWNED char *uncounted = unseen || !sum.own_allocator
                                ? copy_text(unseen)
                                : format_text("%s has an allocator of its own", sum.own_allocator);
    sink_add_count_unless(sink, "allocs", sum.total.allocs, uncounted);
    sink_add_count_unless(sink, "alloc_bytes", sum.total.alloc_bytes, uncounted);
    sink_add_count_unless(sink, "peak_heap_bytes", sum.total.peak_bytes, uncounted);
    sink_add_count_unless(sink, "fsyncs", sum.syncs.count, unseen);
    const char *untimed = !unseen && sum.untimed_syncs ? "aio_fsync can't be timed" : unseen;
    add_sync_quantile(sink, "fsync_p50_seconds", &sum.syncs, 0.5, untimed);
    add_sync_quantile(sink, "fsync_p99_seconds", &sum.syncs, 0.99, untimed);
    sink_add_count_unless(sink, "socket_send_bytes", sum.sent_bytes, unseen);
    sink_add_count_unless(sink, "socket_recv_bytes", sum.received_bytes, unseen);
    distribution_free(&sum.syncs);
}

void heap_warn_of_sockets(const struct value_sink *sink, const char *budgeted, const char *other)
{
    const struct metric *metric = record_find_metric(sink->record, other);
    if (metric && trial_get(sink->trial, metric_index(sink->record, metric)) > 0)
        record_warn(sink->record,
                    "%s leaves out what the program moves through sockets; budget %s too", budgeted,
                    other);
}

void heap_mark_sockets_absent(const struct value_sink *sink, bool budgets_bytes)
{
    if (!text_pairs_get(&sink->record->settings, SOCKETS_SETTING))
        return;
    sink_mark_absent(sink, "socket_send_bytes", "only --heap counts send, recv and splice");
    sink_mark_absent(sink, "socket_recv_bytes", "only --heap counts send, recv and splice");
    if (budgets_bytes)
        record_warn(sink->record,
                    "read_bytes and written_bytes leave out send, recv and splice, which the "
                    "program calls; with --heap, budget socket_send_bytes and "
                    "socket_recv_bytes too");
}

bool series_repeats_values(const struct snapshot_series *series, const struct snapshot *snapshot)
{
    const char *name = series->metric->name;
    if (text_equals(name, SYNC_TIMER_NAME) || text_starts_with(name, "tare_heap_") ||
        text_starts_with(name, "tare_libc_"))
        for (size_t i = 0; i < snapshot->process_count; i++)
            if (process_section(&snapshot->processes[i], &heap_probe))
                return true;
    return series->metric->derived && text_starts_with(name, "tare_stage_");
}
