/* Looks series up by their labels, sends what is past the cap to the overflow series,
   and removes and lists them. */
#include "instruments/labels.h"

#include <tare/counter.h>

#include "base/utf8.h"
#include "instruments/label_table.h"
#include "instruments/library.h"
#include "os/pages.h"

#define OVERFLOW_VALUE "__overflow__"

/* Appends the value with its invalid bytes and NULs replaced. False if it does not fit. */
static bool append_repaired(char **end, const char *limit, tare_text value)
{
    for (size_t at = 0; value.bytes && at < value.length;) {
        uint32_t code_point;
        const char *next = value.bytes + at;
        size_t length = *next ? utf8_decode(next, value.length - at, &code_point) : 0;
        size_t written = length ? length : sizeof UTF8_REPLACEMENT - 1;
        if (written > (size_t)(limit - *end))
            return false;
        *end = mempcpy(*end, length ? next : UTF8_REPLACEMENT, written);
        at += length ? length : 1;
    }
    return true;
}

/* Label values as a caller gave them: one of the two is NULL. */
struct given_values {
    const char *const *strings;
    const tare_text *texts;
};

static tare_text given_value(struct given_values values, size_t position)
{
    if (values.texts)
        return values.texts[position];
    const char *string = values.strings ? values.strings[position] : NULL;
    return (tare_text){string, string ? strlen(string) : 0};
}

/* Repairing comes before registering, so that two broken values that read the same are
   one series. False if the values are too long. */
static bool make_repaired_key(struct label_key *key, const struct tare_family *family,
                              struct given_values values)
{
    char text[LABEL_VALUES_LIMIT];
    tare_text repaired[LABEL_LIMIT];
    char *end = text;
    for (size_t i = 0; i < family->label_count; i++) {
        repaired[i].bytes = end;
        if (!append_repaired(&end, text + sizeof text, given_value(values, i)))
            return false;
        repaired[i].length = (size_t)(end - repaired[i].bytes);
    }
    return label_key_make(key, family, NULL, repaired);
}

static bool names_overflow(const struct tare_family *family, struct given_values values)
{
    for (size_t i = 0; i < family->label_count; i++) {
        tare_text value = given_value(values, i);
        if (!value.bytes || value.length != strlen(OVERFLOW_VALUE) ||
            memcmp(value.bytes, OVERFLOW_VALUE, value.length) != 0)
            return false;
    }
    return family->label_count > 0;
}

/* The overflow series is in no table, so it counts against no cap. */
static uint64_t overflow_series(struct tare_family *family)
{
    uint64_t key = LOAD_ACQUIRE(&family->overflow_key);
    if (key)
        return key;
    uint64_t words[LABEL_LIMIT * 2];
    for (size_t i = 0; i < family->label_count; i++)
        words_store(words + i * 2, OVERFLOW_VALUE, sizeof OVERFLOW_VALUE);
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    if (!family->overflow_key)
        STORE_RELEASE(&family->overflow_key, registry_add(family, words, family->label_count * 2));
    key = family->overflow_key;
    library_unlock();
    return key ? key : library_fail(OUT_OF_MEMORY);
}

/* Adds to one of the library's own counters, whose key for this family is kept in `*key`. */
static void count_for(const struct tare_family *family, uint64_t *key, const char *name,
                      const char *help)
{
    tare_counter counter = {LOAD_ACQUIRE(key)};
    if (!counter.id) {
        const char *label = "family";
        tare_family *counters = tare_family_new(
            TARE_KIND_COUNTER, name, help,
            &(tare_family_options){.labels = &label, .label_count = 1, .max_series = SIZE_MAX});
        counter = tare_counter_with(counters, &family->text, 1);
        STORE_RELEASE(key, counter.id);
    }
    tare_counter_add(counter, 1);
}

void count_rejection(uint64_t key)
{
    const struct entry *entry = entry_of(key);
    struct tare_family *family = entry ? LOAD_ACQUIRE(&entry->family) : NULL;
    if (family && entry_of(key) && !kind_is_probe(family->kind))
        count_for(family, &family->rejected_counter, "tare_rejected_total",
                  "Values that were left out for being negative or not finite.");
}

/* 0 with `*full` set if the family has no room. Neither a series that exists nor a full
   family needs the lock. */
static uint64_t find_or_add(struct tare_family *family, const struct label_key *labels, bool *full)
{
    uint64_t changes = LOAD_ACQUIRE(&family->changes);
    uint64_t key = label_table_find(family, labels);
    *full = !key && LOAD_ACQUIRE(&family->series_count) >= family->max_series && changes % 2 == 0 &&
            LOAD_ACQUIRE(&family->changes) == changes;
    if (key || *full)
        return key;
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    key = label_table_find(family, labels);
    *full = !key && family->series_count >= family->max_series;
    if (!key && !*full && !(key = label_table_add(family, labels))) {
        segment_flag(SEGMENT_LOST_DATA);
        library_fail(OUT_OF_MEMORY);
    }
    library_unlock();
    return key;
}

__attribute__((noinline)) static uint64_t
lookup_after_miss(struct tare_family *family, struct given_values values, struct label_key *labels)
{
    if (names_overflow(family, values))
        return overflow_series(family);
    bool full = !make_repaired_key(labels, family, values);
    uint64_t key = full ? 0 : find_or_add(family, labels, &full);
    if (!full)
        return key;
    count_for(family, &family->overflow_counter, "tare_overflows_total",
              "Lookups that were sent to the overflow series of their family.");
    return overflow_series(family);
}

static bool values_fit(const struct tare_family *family, const void *values, size_t count)
{
    if (count == family->label_count && (values || family->label_count == 0))
        return true;
    library_fail("%.80s takes %zu label values, not %zu", family->text, family->label_count,
                 values ? count : 0);
    return false;
}

uint64_t family_lookup(struct tare_family *family, enum series_kind kind, const char *const *values,
                       size_t count)
{
    if (!family || !values_fit(family, values, count))
        return 0;
    if (family->kind != kind)
        return library_fail("%.80s is %s, not %s", family->text, kind_name(family->kind),
                            kind_name(kind));
    struct label_key labels;
    uint64_t key =
        label_key_make(&labels, family, values, NULL) ? label_table_find(family, &labels) : 0;
    return key ? key : lookup_after_miss(family, (struct given_values){values, NULL}, &labels);
}

uint64_t tare_family_lookup(tare_family *family, const tare_text *values, size_t count)
{
    if (!family || !values_fit(family, values, count))
        return 0;
    if (!values)
        return family_lookup(family, family->kind, NULL, 0);
    struct label_key labels;
    uint64_t key =
        label_key_make(&labels, family, NULL, values) ? label_table_find(family, &labels) : 0;
    return key ? key : lookup_after_miss(family, (struct given_values){NULL, values}, &labels);
}

uint64_t plain_series(enum series_kind kind, const char *name, const char *help,
                      const uint64_t *bounds, size_t bound_count)
{
    tare_family_options options = {.bounds = bounds, .bound_count = bound_count};
    return family_lookup(tare_family_new((tare_kind)kind, name, help, &options), kind, NULL, 0);
}

bool tare_family_remove(tare_family *family, const char *const *values, size_t count)
{
    struct label_key labels;
    struct given_values given = {values, NULL};
    if (!family || !values_fit(family, values, count) || !make_repaired_key(&labels, family, given))
        return false;
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    uint64_t key = label_table_find(family, &labels);
    if (key) {
        label_table_remove(family, key_slot(key), labels.hash);
    } else if (names_overflow(family, given) && (key = family->overflow_key)) {
        STORE_RELEASE(&family->overflow_key, 0);
        registry_remove(entry_of(key));
    }
    library_unlock();
    return key != 0;
}

/* Under the lock. `kept` has a zeroed byte for every slot. */
static ptrdiff_t retain(struct tare_family *family, const char *const *values, size_t count,
                        unsigned char *kept)
{
    for (size_t i = 0; i < count; i += family->label_count) {
        struct label_key labels;
        if (make_repaired_key(&labels, family, (struct given_values){values + i, NULL}))
            kept[key_slot(label_table_find(family, &labels))] = true;
    }
    ptrdiff_t removed = 0;
    const struct label_table *table = family->table;
    for (size_t at = 0; at <= table->mask; at++) {
        /* A removal may move another series into this place. */
        for (uint64_t place; (place = table->places[at]) && !kept[(uint32_t)place]; removed++)
            label_table_remove(family, (uint32_t)place, (uint32_t)(place >> 32));
    }
    return removed;
}

ptrdiff_t tare_family_retain(tare_family *family, const char *const *values, size_t count)
{
    if (!family)
        return -1;
    if (count > 0 && (!values || family->label_count == 0 || count % family->label_count != 0)) {
        library_fail("%.80s takes %zu label values for each series, and got %zu", family->text,
                     family->label_count, values ? count : 0);
        return -1;
    }
    if (!library_lock()) {
        library_fail(INTERRUPTED_LIBRARY);
        return -1;
    }
    size_t size = (size_t)registry.slot_count + 1;
    unsigned char *kept = pages_map(size);
    ptrdiff_t removed = kept ? retain(family, values, count, kept) : -1;
    if (kept)
        pages_unmap(kept, size);
    else
        library_fail(OUT_OF_MEMORY);
    library_unlock();
    return removed;
}

size_t tare_family_count(const tare_family *family)
{
    return family ? LOAD_ACQUIRE(&family->series_count) : 0;
}

/* Under the lock. Each series is its number of words, then those; with no `copy`, this
   only returns how many words that makes. */
static size_t copy_labels(const struct tare_family *family, uint64_t *copy)
{
    size_t used = 0;
    for (size_t at = 0; at <= family->table->mask; at++) {
        if (!family->table->places[at])
            continue;
        const struct entry *entry = entry_at((uint32_t)family->table->places[at]);
        if (copy) {
            copy[used] = entry->label_words;
            memcpy(copy + used + 1, entry->labels, (size_t)entry->label_words * 8);
        }
        used += 1 + (size_t)entry->label_words;
    }
    return used;
}

bool tare_family_each(tare_family *family,
                      void (*visit)(const char *const *values, size_t count, void *context),
                      void *context)
{
    if (!family)
        return false;
    if (!visit)
        return library_fail("tare_family_each needs a function to call");
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    size_t word_count = copy_labels(family, NULL);
    size_t size = (word_count + 1) * 8;
    uint64_t *copy = pages_map(size);
    if (copy)
        copy_labels(family, copy);
    library_unlock();
    if (!copy)
        return library_fail(OUT_OF_MEMORY);
    for (size_t at = 0; at < word_count; at += 1 + copy[at]) {
        const char *values[LABEL_LIMIT];
        labels_split(copy + at + 1, family->label_count, values);
        visit(values, family->label_count, context);
    }
    if (library_lock()) {
        pages_unmap(copy, size);
        library_unlock();
    }
    return true;
}
