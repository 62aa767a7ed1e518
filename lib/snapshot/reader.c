/* Walks a segment: its header, the slots of its directory, and each one's records. */
#include "snapshot/reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tare/family.h>

#include "base/utf8.h"
#include "segment/segment.h"
#include "snapshot/names.h"
#include "snapshot/values.h"

enum { FAMILY_TEXT_LIMIT = (LABEL_LIMIT + 1) * (NAME_LIMIT + 1) + HELP_LIMIT + 1 };

struct found_record {
    size_t probe;
    struct probe_reading reading;
};

void reader_free(struct segment_reader *reader)
{
    vector_free(&reader->families);
    vector_free(&reader->records);
    free(reader->histogram);
    buffer_free(&reader->text);
    *reader = (struct segment_reader){0};
}

/* Replaces text of the process's that is not UTF-8 with a repaired copy. */
static bool repair(struct segment_reader *reader, const char **text, size_t *size)
{
    if (utf8_is_valid(*text, *size))
        return true;
    buffer_truncate(&reader->text, 0);
    buffer_append_valid_utf8(&reader->text, *text, *size);
    *size = reader->text.length;
    *text = reader->text.failed ? NULL : process_copy(reader->process, reader->text.data, *size);
    return *text != NULL;
}

/* Copies `count` NUL-terminated texts that lie back to back, and fill `*size` bytes. */
static enum read_result read_texts(struct segment_reader *reader, const uint64_t *words,
                                   size_t count, const char **texts, size_t *size)
{
    char *copy = process_allocate(reader->process, *size);
    if (!copy)
        return READ_OUT_OF_MEMORY;
    words_load(copy, words, words_for(*size));
    size_t ends = 0;
    unsigned char all_bits = 0;
    for (size_t i = 0; i < *size; i++) {
        ends += copy[i] == '\0';
        all_bits |= (unsigned char)copy[i];
    }
    if (ends != count || (*size > 0 && copy[*size - 1] != '\0'))
        return READ_DAMAGED;
    *texts = copy;
    return all_bits < 0x80 || repair(reader, texts, size) ? READ_DONE : READ_OUT_OF_MEMORY;
}

static bool fixed_part_is_sound(const struct family_record *fixed)
{
    bool known_kind = (fixed->kind >= KIND_COUNTER && fixed->kind <= KIND_DOUBLE_HISTOGRAM) ||
                      fixed->kind == KIND_PROBE_STRIPED || fixed->kind == KIND_PROBE_SHARED;
    return known_kind && fixed->number < FAMILY_LIMIT && fixed->merge <= MERGE_MIN &&
           (fixed->merge == MERGE_SUM || kind_is_gauge((enum series_kind)fixed->kind)) &&
           (fixed->bound_count == 0 || fixed->kind >= KIND_HISTOGRAM) &&
           fixed->label_count <= LABEL_LIMIT && fixed->bound_count <= BOUND_LIMIT &&
           fixed->probe_words <= PROBE_WORD_LIMIT && fixed->text_size <= FAMILY_TEXT_LIMIT;
}

static bool metric_is_sound(const struct snapshot_metric *metric, enum series_kind kind)
{
    for (size_t i = 0; i < metric->label_count; i++)
        if (label_name_problem(metric->label_names[i]) ||
            (i > 0 && strcmp(metric->label_names[i - 1], metric->label_names[i]) >= 0))
            return false;
    for (size_t i = 0; kind == KIND_DOUBLE_HISTOGRAM && i < metric->bound_count; i++)
        if (!isfinite(double_from_ordered(metric->bounds[i])))
            return false;
    bool needs_bounds = kind == KIND_GAUGE_HISTOGRAM || kind == KIND_IN_FLIGHT;
    return !metric_name_problem(metric->name) &&
           !((needs_bounds || metric->bound_count > 0) &&
             bounds_problem(metric->bounds, metric->bound_count));
}

static enum read_result read_metric(struct segment_reader *reader,
                                    const struct family_record *fixed, const uint64_t *rest,
                                    const struct snapshot_metric **made)
{
    const char *text;
    size_t text_size = fixed->text_size;
    enum read_result result =
        read_texts(reader, rest + fixed->bound_count, fixed->label_count + 2, &text, &text_size);
    if (result != READ_DONE)
        return result;
    struct snapshot_metric *metric = process_allocate(reader->process, sizeof *metric);
    uint64_t *bounds = process_allocate(reader->process, fixed->bound_count * 8);
    const char **label_names =
        process_allocate(reader->process, fixed->label_count * sizeof(char *));
    if (!metric || !bounds || !label_names)
        return READ_OUT_OF_MEMORY;
    words_load(bounds, rest, fixed->bound_count);

    enum series_kind kind = (enum series_kind)fixed->kind;
    bool is_double =
        kind == KIND_DOUBLE_COUNTER || kind == KIND_DOUBLE_GAUGE || kind == KIND_DOUBLE_HISTOGRAM;
    *metric = (struct snapshot_metric){
        .name = text,
        .help = text + strlen(text) + 1,
        .type = kind_series_type(kind),
        .number = is_double            ? NUMBER_DOUBLE
                  : kind == KIND_GAUGE ? NUMBER_SIGNED
                                       : NUMBER_UNSIGNED,
        .merge = (enum gauge_merge)fixed->merge,
        .exact_name = !kind_is_probe(kind) && fixed->flags & TARE_FAMILY_EXACT_NAME,
        .in_flight = kind == KIND_IN_FLIGHT,
        .label_count = fixed->label_count,
        .label_names = label_names,
        .bound_count = fixed->bound_count,
        .bounds = bounds,
    };
    text = metric->help;
    for (size_t i = 0; i < metric->label_count; i++)
        label_names[i] = text += strlen(text) + 1;
    *made = metric;
    return metric_is_sound(metric, kind) ? READ_DONE : READ_DAMAGED;
}

/* Sets reader->last_family. */
static enum read_result find_family(struct segment_reader *reader, uint64_t offset)
{
    if (reader->last_family && reader->last_family->offset == offset)
        return READ_DONE;
    reader->last_family = NULL;
    struct family_record fixed;
    const struct family_record *record =
        offset ? view_at(reader->view, offset, sizeof fixed) : NULL;
    if (!record)
        return READ_DAMAGED;
    words_load(&fixed, (const uint64_t *)record, sizeof fixed / 8);
    if (!fixed_part_is_sound(&fixed))
        return READ_DAMAGED;
    while (reader->families.count <= fixed.number)
        if (!vector_try_push(&reader->families))
            return READ_OUT_OF_MEMORY;
    struct known_family *family = &reader->families.items[fixed.number];
    if (!family->offset) {
        size_t rest_words = fixed.bound_count + words_for(fixed.text_size);
        if (!reader_at(reader, offset, sizeof fixed + rest_words * 8))
            return READ_DAMAGED;
        enum read_result result = read_metric(reader, &fixed, record->rest, &family->metric);
        if (result != READ_DONE)
            return result;
        family->offset = offset;
        family->kind = (enum series_kind)fixed.kind;
        family->probe_part = (uint32_t)fixed.probe_part;
        family->probe_words = (uint32_t)fixed.probe_words;
        family->stripe_size =
            sizeof(struct stripe) +
            kind_stripe_words(family->kind, fixed.bound_count, fixed.probe_words) * 8;
    }
    reader->last_family = family;
    return family->offset == offset ? READ_DONE : READ_DAMAGED;
}

static enum read_result add_record(struct segment_reader *reader, struct stripe_walk walk,
                                   const struct series_record *record, uint64_t serial, size_t size)
{
    size_t probe = 0;
    while (probe_types[probe] && strcmp(probe_types[probe]->name, walk.family->metric->name) != 0)
        probe++;
    if (!probe_types[probe]) {
        reader->process->incomplete = "it has a probe that this version of tare does not know";
        return READ_DONE;
    }
    struct found_record *found = vector_try_push(&reader->records);
    if (!found)
        return READ_OUT_OF_MEMORY;
    *found = (struct found_record){probe, {.part = walk.family->probe_part, .serial = serial}};
    enum read_result result = read_texts(reader, record->rest + 1, 1, &found->reading.name, &size);
    if (result != READ_DONE)
        return result;
    return read_probe_value(reader, walk, LOAD_ACQUIRE(&record->rest[0]), &found->reading);
}

static enum read_result add_series(struct segment_reader *reader, struct stripe_walk walk,
                                   const struct series_record *record, uint64_t serial, size_t size)
{
    const struct snapshot_metric *metric = walk.family->metric;
    const char *labels;
    enum read_result result = read_texts(reader, record->rest, metric->label_count, &labels, &size);
    if (result != READ_DONE)
        return result;
    struct snapshot_series *series = process_add_packed(reader->process, metric, labels, size);
    if (!series)
        return READ_OUT_OF_MEMORY;
    series->serial = serial;
    return read_series_value(reader, walk, series);
}

static enum read_result read_record(struct segment_reader *reader, const uint64_t *place,
                                    uint64_t content, uint64_t key)
{
    if (kind_is_future(key_kind(key))) {
        reader->process->incomplete = "it has a kind of series that this version of tare does "
                                      "not know";
        return READ_DONE;
    }
    uint64_t offset = pair_offset(content);
    const struct series_record *record = view_at(reader->view, offset, sizeof *record);
    if (!record)
        return READ_DAMAGED;
    uint64_t serial = LOAD_ACQUIRE(&record->serial);
    uint64_t family_and_size = LOAD_ACQUIRE(&record->family_and_size);
    /* A series made since the reading began may repeat one that was read and then removed.
       And a family is remembered, so its offset must be known to be a real one. */
    if (serial > reader->last_serial || LOAD_ACQUIRE(place) != content)
        return READ_DONE;
    size_t size = pair_high(family_and_size);
    bool is_probe = kind_is_probe(key_kind(key));
    if (size > LABEL_VALUES_LIMIT ||
        !reader_at(reader, offset, sizeof *record + (words_for(size) + is_probe) * 8))
        return READ_DAMAGED;
    enum read_result result = find_family(reader, pair_offset(family_and_size));
    if (result != READ_DONE)
        return result;
    enum series_kind kind = reader->last_family->kind;
    struct stripe_walk walk = {reader->last_family, key_as_kind(key, kind),
                               LOAD_ACQUIRE(&record->first_stripe), key_kind(key) == KIND_EXTENDED};
    if (walk.is_extended ? kind_is_probe(kind) : kind != key_kind(key))
        return READ_DAMAGED;
    return (is_probe ? add_record : add_series)(reader, walk, record, serial, size);
}

/* In a segment that has outgrown its file, an offset may lead into the writer's own memory. */
static bool is_outgrown(const struct segment_reader *reader)
{
    return reader->view->of_file && LOAD_ACQUIRE(&reader->header->flags) & SEGMENT_OUTGROWN;
}

static enum read_result read_slot(struct segment_reader *reader, const uint64_t *place,
                                  uint32_t slot, uint64_t content)
{
    struct snapshot_process *process = reader->process;
    size_t series_count = process->series_count;
    size_t record_count = reader->records.count;
    enum read_result result =
        read_record(reader, place, content, (uint64_t)pair_high(content) << 32 | slot);
    bool removed = LOAD_ACQUIRE(place) != content;
    if (result == READ_DONE && !removed)
        return READ_DONE;

    if (process->series_count > series_count &&
        metric_is_distribution(process->series[series_count].metric))
        distribution_free(&process->series[series_count].distribution);
    process->series_count = series_count;
    reader->records.count = record_count;
    if (removed || (result == READ_DAMAGED && is_outgrown(reader)))
        return READ_DONE;
    if (result != READ_TOO_BUSY)
        return result;
    process->incomplete = "some values changed too fast to be read, and are absent";
    return READ_DONE;
}

/* Spares a large snapshot the copying that growth would cost. The count is only a claim. */
static void expect_series(struct segment_reader *reader, uint64_t count)
{
    struct snapshot_process *process = reader->process;
    uint64_t most = reader->view->size / sizeof(struct series_record);
    if (count == 0 || count > most)
        return;
    process->series = malloc(count * sizeof *process->series);
    process->series_capacity = process->series ? count : 0;
}

static enum read_result read_slots(struct segment_reader *reader, uint64_t first, uint64_t end)
{
    uint64_t slot_count = LOAD_ACQUIRE(&reader->header->slot_count);
    if (slot_count > SLOT_LIMIT)
        return READ_DAMAGED;
    end = end < slot_count ? end : slot_count;
    expect_series(reader, saturating_subtract(end, first));
    for (uint32_t slot = (uint32_t)first; slot < end;) {
        unsigned page = slot_page(slot);
        uint64_t offset = LOAD_ACQUIRE(&reader->header->directory[page]);
        const uint64_t *places = reader_at(reader, offset, page_slots(page) * 8);
        /* A forked child makes no page for slots that are all free. */
        if (offset && !places && !is_outgrown(reader))
            return READ_DAMAGED;
        for (size_t at = slot_position(slot); at < page_slots(page) && slot < end; at++, slot++) {
            uint64_t content = places ? LOAD_ACQUIRE(&places[at]) : 0;
            size_t series_count = reader->process->series_count;
            enum read_result result =
                content ? read_slot(reader, &places[at], slot, content) : READ_DONE;
            /* A slot changes once if its series is extended, and that is no removal. */
            uint64_t extended = key_as_kind(content, KIND_EXTENDED);
            if (result == READ_DONE && reader->process->series_count == series_count && content &&
                content != extended && LOAD_ACQUIRE(&places[at]) == extended)
                result = read_slot(reader, &places[at], slot, extended);
            if (result != READ_DONE)
                return result;
        }
    }
    return READ_DONE;
}

static enum read_result read_header(struct segment_reader *reader)
{
    const uint64_t *start = view_at(reader->view, 0, 16);
    uint64_t magic = start ? LOAD_ACQUIRE(&start[0]) : 0;
    if (magic != SEGMENT_MAGIC)
        return magic ? READ_NOT_A_SEGMENT : READ_UNFINISHED;
    reader->version = LOAD_ACQUIRE(&start[1]);
    if (reader->version != SEGMENT_VERSION)
        return READ_OTHER_VERSION;
    struct segment_header header;
    reader->header = view_at(reader->view, 0, sizeof header);
    if (!reader->header)
        return READ_DAMAGED;
    words_load(&header, (const uint64_t *)reader->header, sizeof header / 8);
    if (header.pid > INT32_MAX)
        return READ_DAMAGED;

    struct snapshot_process *process = reader->process;
    reader->last_serial = header.last_serial;
    process->pid = (int64_t)header.pid;
    process->pid_namespace = header.pid_namespace;
    process->started_unix_ns = header.started_unix_ns;
    process->marks_exit = header.flags & SEGMENT_MARKS_EXIT;
    uint64_t own_offset_ns;
    if (reader->view->of_file && !process->alive)
        process->end = end_from_flags(header.flags);
    if (reader->view->of_file && header.flags & SEGMENT_HAS_CLOCK_OFFSET &&
        monotonic_offset_ns(&own_offset_ns))
        process->clock_lead_ns = header.clock_offset_ns - own_offset_ns;
    process->read_at_ns = monotonic_ns();
    snprintf(process->id, sizeof process->id, "%016" PRIx64 "%016" PRIx64, header.id[0],
             header.id[1]);
    char *program = (char *)header.program;
    program[PROGRAM_SIZE - 1] = '\0';
    size_t size = strlen(program) + 1;
    process->program = process_copy(process, program, size);
    return process->program && repair(reader, &process->program, &size) ? READ_DONE
                                                                        : READ_OUT_OF_MEMORY;
}

static int compare_records(const void *left, const void *right)
{
    const struct found_record *a = left;
    const struct found_record *b = right;
    if (a->probe != b->probe)
        return a->probe < b->probe ? -1 : 1;
    return (a->reading.serial > b->reading.serial) - (a->reading.serial < b->reading.serial);
}

static enum read_result decode_probes(struct segment_reader *reader)
{
    struct snapshot_process *process = reader->process;
    size_t count = reader->records.count;
    struct probe_reading *readings = process_allocate(process, count * sizeof *readings);
    if (!readings)
        return READ_OUT_OF_MEMORY;
    vector_sort(&reader->records, compare_records);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t probe = reader->records.items[first].probe;
        for (; end < count && reader->records.items[end].probe == probe; end++)
            readings[end] = reader->records.items[end].reading;
        if (!probe_types[probe]->decode(process, readings + first, end - first,
                                        &process->sections[probe]))
            return READ_OUT_OF_MEMORY;
    }
    return READ_DONE;
}

static enum read_result read_segment(struct segment_reader *reader, uint64_t first, uint64_t end)
{
    enum read_result result = read_header(reader);
    if (result == READ_DONE)
        result = read_slots(reader, first, end);
    if (result != READ_DONE)
        return result;
    uint64_t flags = LOAD_ACQUIRE(&reader->header->flags);
    if (is_outgrown(reader))
        reader->process->incomplete =
            "its segment could not grow, so new series are absent and quantiles may be rough; "
            "is the folder's file system full, or its reserve used up?";
    else if (flags & (SEGMENT_LOST_DATA | SEGMENT_COARSE))
        reader->process->incomplete = flags & SEGMENT_LOST_DATA ? LOST_DATA_TEXT : COARSE_TEXT;
    return decode_probes(reader);
}

enum read_result reader_read_all(struct segment_reader *reader)
{
    enum read_result result = read_segment(reader, 0, SLOT_LIMIT);
    return result == READ_DONE && !process_count_saturated(reader->process) ? READ_OUT_OF_MEMORY
                                                                            : result;
}

enum read_result reader_read_one(struct segment_reader *reader, uint64_t key)
{
    return read_segment(reader, key_slot(key), (uint64_t)key_slot(key) + 1);
}
