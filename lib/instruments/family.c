/* Checks and creates families. Whatever would spoil a scrape is refused here. */
#include <math.h>
#include <tare/gauge_histogram.h>

#include "base/name_table.h"
#include "instruments/label_table.h"
#include "instruments/labels.h"
#include "instruments/library.h"
#include "snapshot/names.h"

static_assert((int)TARE_KIND_COUNTER == (int)KIND_COUNTER &&
                  (int)TARE_KIND_DOUBLE_HISTOGRAM == (int)KIND_DOUBLE_HISTOGRAM,
              "the public kinds are the segment's");

enum { DEFAULT_MAX_SERIES = 100000, CLAIM_CHAINS = 2048, FIRST_TABLE_PLACES = 4 };

/* A name that a family has, or that its samples are exported under. */
struct claim {
    struct claim *next;
    struct tare_family *family;
    char name[];
};

static struct claim *claims[CLAIM_CHAINS];

const char *kind_name(enum series_kind kind)
{
    static const char *const names[] = {
        [KIND_COUNTER] = "a counter",
        [KIND_DOUBLE_COUNTER] = "a double counter",
        [KIND_GAUGE] = "a gauge",
        [KIND_UNSIGNED_GAUGE] = "an unsigned gauge",
        [KIND_DOUBLE_GAUGE] = "a double gauge",
        [KIND_HISTOGRAM] = "a histogram",
        [KIND_TIMER] = "a timer",
        [KIND_GAUGE_HISTOGRAM] = "a gauge histogram",
        [KIND_IN_FLIGHT] = "an in-flight tracker",
        [KIND_DOUBLE_HISTOGRAM] = "a double histogram",
    };
    return names[kind];
}

static bool check_labels(const char *name, const tare_family_options *options)
{
    if (options->label_count > LABEL_LIMIT)
        return library_fail_as(TARE_ERROR_LIMIT, "%.80s has %zu labels; the most is %d", name,
                               options->label_count, LABEL_LIMIT);
    for (size_t i = 0; i < options->label_count; i++) {
        const char *label = options->labels ? options->labels[i] : NULL;
        const char *problem = label ? label_name_problem(label) : "is missing";
        for (size_t j = 0; !problem && j < i; j++)
            if (strcmp(label, options->labels[j]) == 0)
                problem = "is repeated";
            else if (labels_clash(label, options->labels[j]))
                problem = "is reserved beside another of these";
        if (problem)
            return library_fail("%.50s: the label \"%.50s\" %s", name, label ? label : "", problem);
    }
    return true;
}

static bool check_options(enum series_kind kind, const char *name,
                          const tare_family_options *options)
{
    if (options->spare_[0] || options->spare_[1] ||
        options->flags & ~(uint64_t)TARE_FAMILY_EXACT_NAME)
        return library_fail("%.80s: unknown options; start them as zeroes", name);
    if (options->double_bounds && kind != KIND_DOUBLE_HISTOGRAM)
        return library_fail("%.80s: only a double histogram has double_bounds", name);
    if ((unsigned)options->merge > TARE_MERGE_MIN)
        return library_fail("%.80s: %d is not a tare_merge", name, (int)options->merge);
    if (options->merge != TARE_MERGE_SUM && !kind_is_gauge(kind))
        return library_fail("%.80s: only a gauge can merge by max or min", name);
    if (options->bound_count > 0 && kind < KIND_HISTOGRAM)
        return library_fail("%.80s: %s has no bounds", name, kind_name(kind));
    const char *problem = options->bound_count > 0 || kind == KIND_GAUGE_HISTOGRAM
                              ? bounds_problem(options->bounds, options->bound_count)
                              : NULL;
    return problem ? library_fail("%.80s: %s", name, problem) : check_labels(name, options);
}

static void sort_labels(const tare_family_options *options, uint8_t *sorted)
{
    for (size_t i = 0; i < options->label_count; i++) {
        size_t place = i;
        for (; place > 0 && strcmp(options->labels[sorted[place - 1]], options->labels[i]) > 0;
             place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = (uint8_t)i;
    }
}

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

static bool same_labels(const struct tare_family *family, const tare_family_options *options)
{
    if (family->label_count != options->label_count)
        return false;
    const char *label = next_text(next_text(family->text));
    for (size_t i = 0; i < family->label_count; i++, label = next_text(label))
        if (strcmp(label, options->labels[family->sorted_labels[i]]) != 0)
            return false;
    return true;
}

static bool check_same(const struct tare_family *family, enum series_kind kind,
                       const tare_family_options *options)
{
    const char *name = family->text;
    if (family->kind != kind)
        return library_fail_as(TARE_ERROR_CONFLICT, "%.80s is %s already, so it can't be %s", name,
                               kind_name(family->kind), kind_name(kind));
    if (!same_labels(family, options))
        return library_fail_as(TARE_ERROR_CONFLICT, "%.80s exists already, with other labels",
                               name);
    if (family->flags != options->flags)
        return library_fail_as(TARE_ERROR_CONFLICT, "%.80s exists already, with other flags", name);
    if (family->merge != options->merge)
        return library_fail_as(TARE_ERROR_CONFLICT, "%.80s exists already, and merges another way",
                               name);
    if (family->bound_count != options->bound_count ||
        (options->bound_count &&
         memcmp(family->bounds, options->bounds, options->bound_count * 8) != 0))
        return library_fail_as(TARE_ERROR_CONFLICT, "%.80s exists already, with other bounds",
                               name);
    return true;
}

static struct claim **claim_chain(const char *name)
{
    return &claims[hash_bytes(name, strlen(name), 0) % CLAIM_CHAINS];
}

static struct tare_family *claimant(const char *name)
{
    for (const struct claim *claim = *claim_chain(name); claim; claim = claim->next)
        if (strcmp(claim->name, name) == 0)
            return claim->family;
    return NULL;
}

static bool claim(const char *name, struct tare_family *family)
{
    if (claimant(name))
        return true; /* by this family: its name is often that of its samples */
    size_t size = strlen(name) + 1;
    struct claim *made = arena_allocate(&registry.lasting, sizeof *made + size);
    if (!made)
        return false;
    memcpy(made->name, name, size);
    made->family = family;
    made->next = *claim_chain(name);
    *claim_chain(name) = made;
    return true;
}

static struct tare_family *make_family(enum series_kind kind, const char *name, const char *help,
                                       const tare_family_options *options)
{
    size_t help_length = strnlen(help, HELP_LIMIT);
    size_t text_size = strlen(name) + help_length + 2;
    for (size_t i = 0; i < options->label_count; i++)
        text_size += strlen(options->labels[i]) + 1;
    size_t bounds_size = options->bound_count ? (options->bound_count + 1) * 8 : 0;
    struct tare_family *family =
        arena_allocate(&registry.lasting, sizeof *family + bounds_size + text_size);
    if (!family)
        return NULL;
    char *text = (char *)(family + 1) + bounds_size;
    memset(family + 1, 0xff, bounds_size);
    *family = (struct tare_family){
        .table = label_table_new(FIRST_TABLE_PLACES),
        .kind = kind,
        .merge = options->merge,
        .max_series = options->max_series ? options->max_series : DEFAULT_MAX_SERIES,
        .label_count = options->label_count,
        .bound_count = options->bound_count,
        .bounds = bounds_size ? memcpy(family + 1, options->bounds, bounds_size - 8) : NULL,
        .flags = options->flags,
        .hash_seed = registry.hash_seed,
        .text = text,
        .text_size = text_size,
        .kept_on_fork = kind_is_gauge(kind) || kind == KIND_GAUGE_HISTOGRAM,
        .number = registry.family_count++,
    };
    sort_labels(options, family->sorted_labels);
    text = stpcpy(text, name) + 1;
    text = (char *)mempcpy(text, help, help_length) + 1;
    for (size_t i = 0; i < options->label_count; i++) {
        text = stpcpy(text, options->labels[family->sorted_labels[i]]) + 1;
        family->is_extended |= label_is_exporters(options->labels[i]);
    }
    return family->table ? family : NULL;
}

static bool check_names_free(const char *name, const struct exported_names *exported)
{
    for (size_t i = 0; i <= exported->count; i++) {
        const char *wanted = i < exported->count ? exported->names[i] : name;
        const struct tare_family *other = claimant(wanted);
        if (other)
            return library_fail_as(TARE_ERROR_CONFLICT,
                                   "%.50s and %.50s would both be exported as %.60s", name,
                                   other->text, wanted);
    }
    if (registry.family_count == FAMILY_LIMIT)
        return library_fail_as(TARE_ERROR_LIMIT, "%.80s: a process has at most %d families", name,
                               FAMILY_LIMIT);
    return true;
}

static struct tare_family *find_or_make(enum series_kind kind, const char *name, const char *help,
                                        const tare_family_options *options)
{
    struct tare_family *family = claimant(name);
    if (family && strcmp(family->text, name) == 0)
        return check_same(family, kind, options) ? family : NULL;
    struct exported_names exported;
    exported_names_make(&exported, &(struct snapshot_metric){.name = name,
                                                             .type = kind_series_type(kind),
                                                             .exact_name = options->flags &
                                                                           TARE_FAMILY_EXACT_NAME});
    if (!check_names_free(name, &exported))
        return NULL;
    family = make_family(kind, name, help, options);
    bool claimed = family && claim(name, family);
    for (size_t i = 0; claimed && i < exported.count; i++)
        claimed = claim(exported.names[i], family);
    if (!claimed)
        library_fail(OUT_OF_MEMORY);
    return claimed ? family : NULL;
}

/* A reader derives these series from the probes' records, and a scrape would have them twice. */
static const char *own_name_problem(const char *name)
{
    static const char *const prefixes[] = {
        "tare_checkpoint_", "tare_copy_meter_", "tare_device_timer_", "tare_engine_",
        "tare_heap_",       "tare_operator_",   "tare_stage_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return "is reserved for a probe's series; start it with something other than tare_";
    return metric_name_problem(name);
}

static bool check_request(tare_kind kind, const char *name, const char *help,
                          const tare_family_options *options)
{
    const char *problem = own_name_problem(name);
    if (problem)
        return library_fail("the name \"%.80s\" %s", name, problem);
    if (kind < TARE_KIND_COUNTER || kind > TARE_KIND_DOUBLE_HISTOGRAM)
        return library_fail("%.80s: %d is not a tare_kind", name, (int)kind);
    if (help && strnlen(help, HELP_LIMIT + 1) > HELP_LIMIT)
        return library_fail_as(TARE_ERROR_LIMIT, "%.80s: its help is longer than %d bytes", name,
                               HELP_LIMIT);
    return check_options((enum series_kind)kind, name, options);
}

/* Sets the options' `bounds` to ordered words, which it puts in `words`. */
static bool take_double_bounds(const char *name, tare_family_options *options, uint64_t *words)
{
    const double *bounds = options->double_bounds;
    if (options->bounds || (!bounds && options->bound_count > 0))
        return library_fail("%.80s: a double histogram takes double_bounds", name);
    if (options->bound_count - 1 <= BOUND_LIMIT && bounds[options->bound_count - 1] == INFINITY)
        options->bound_count--;
    for (size_t i = 0; i < options->bound_count && i < BOUND_LIMIT; i++) {
        if (!isfinite(bounds[i]))
            return library_fail("%.80s: bound %zu is not a finite number", name, i);
        words[i] = ordered_from_double(bounds[i]);
    }
    options->bounds = words;
    return true;
}

tare_family *tare_family_new(tare_kind kind, const char *name, const char *help,
                             const tare_family_options *options)
{
    tare_family_options chosen = options ? *options : (tare_family_options){0};
    if (kind == TARE_KIND_IN_FLIGHT && chosen.bound_count == 0) {
        chosen.bounds = tare_bounds_ages().values;
        chosen.bound_count = tare_bounds_ages().count;
    }
    if (!name) {
        library_fail("the name \"\" is missing");
        return NULL;
    }
    uint64_t words[BOUND_LIMIT];
    if (kind == TARE_KIND_DOUBLE_HISTOGRAM && !take_double_bounds(name, &chosen, words))
        return NULL;
    if (!check_request(kind, name, help, &chosen))
        return NULL;
    if (!library_lock()) {
        library_fail(INTERRUPTED_LIBRARY);
        return NULL;
    }
    /* The segment is made now, so that a server shows in `tare top` before its first request. */
    struct tare_family *family = NULL;
    if (registry_open())
        family = find_or_make((enum series_kind)kind, name, help ? help : "", &chosen);
    else
        library_fail(OUT_OF_MEMORY);
    library_unlock();
    return family;
}
