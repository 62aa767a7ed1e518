/* Reads a trial's output as another tool's results. */
#include "values/parsed_values.h"

#include "formats/core/suite_log.h"
#include "formats/input.h"
#include "rules/statistics.h"
#include "util/pattern.h"

static bool add_medians(struct record *record, struct trial *trial, const struct record *parsed,
                        const struct cell *benchmark, struct error *error)
{
    OWNED struct samples samples = {0};
    for (uint32_t metric = 0; metric < parsed->metrics.count; metric++) {
        samples.count = 0;
        VECTOR_EACH (index, &benchmark->trials) {
            const struct trial *sample = &parsed->trials.items[*index];
            if (trial_find(sample, metric))
                *vector_push(&samples) = trial_get(sample, metric);
        }
        uint32_t own;
        if (!samples.count)
            continue;
        if (!record_copy_metric(record, &parsed->metrics.items[metric], &own, error))
            return false;
        /* A median would lose the errors of one run among several. */
        double sum = 0;
        VECTOR_EACH (sample, &samples)
            sum += *sample;
        trial_set_real(trial, own,
                       text_equals(parsed->metrics.items[metric].name, "errors")
                           ? sum / (double)samples.count
                           : median(samples.items, samples.count));
    }
    return true;
}

static void take_failure(struct trial *trial, const struct record *parsed,
                         const struct cell *benchmark)
{
    VECTOR_EACH (index, &benchmark->trials)
        if (!trial->failure)
            trial->failure = copy_text(parsed->trials.items[*index].failure);
    if (trial->failure)
        vector_free(&trial->values);
}

/* As a failure, a skip would end the cell before the other side could skip too. */
static void note_skip(struct trial *trial, const char *reason)
{
    OWNED char *note =
        format_text("%s%s", text_starts_with(reason, "skipped: ") ? "" : "skipped: ", reason);
    text_pairs_set(&trial->notes, "skip", note);
    replace_text(&trial->failure, NULL);
    vector_free(&trial->values);
}

/* Go prints no word of a benchmark that skips itself, and Google Benchmark none for a line of its
   listing that the program itself printed. */
static bool ran_nothing(const struct contract_cell *cell, const struct buffer *output)
{
    struct span text = {buffer_text(output), output->length};
    if (text_equals(cell->suite, "google-benchmark"))
        return !text.length;
    return cell->listed_name && pattern_find(PATTERN("^PASS$"), text, NULL) &&
           !pattern_find(PATTERN("^\\S*+\\s++\\d++\\s++[\\d.]++ \\S| ns/op|FAIL"), text, NULL);
}

/* What a benchmark's name adds to the listed one; NULL if it is that very benchmark.
   Frameworks decorate names, as Go does when it drops "Benchmark" and adds "-8". */
static const char *name_within(const struct contract_cell *cell, const struct record *parsed,
                               const char *name)
{
    const char *listed = cell->listed_name;
    if (!listed)
        return name;
    const char *bare = text_starts_with(listed, "Benchmark") && !strstr(name, listed)
                           ? listed + strlen("Benchmark")
                           : listed;
    const char *found = strstr(name, bare);
    if (found && found[strlen(bare)] == '/')
        return found + strlen(bare) + 1;
    return parsed->cells.count == 1 || text_equals(name, listed) ? NULL : name;
}

bool parsed_values_read(const struct contract_cell *cell, const struct capture *output,
                        struct record *parsed, struct error *error)
{
    if (ran_nothing(cell, &output->text))
        return true;
    return input_parse_record(buffer_text(&output->text), output->text.length, "its output",
                              cell->parse, parsed, error) &&
           (parsed->trials.count || fail(error, "its output has no benchmark result"));
}

bool parsed_values_add(struct record *record, const struct contract_cell *cell,
                       const struct record *parsed, struct error *error)
{
    size_t head = record->trials.count - 1;
    if (!parsed->trials.count)
        note_skip(&record->trials.items[head], "it gave no result");
    bool ok = true;
    VECTOR_EACH (warning, &parsed->warnings)
        record_warn(record, "%s", *warning);
    for (size_t i = 0; ok && i < parsed->cells.count; i++) {
        const struct cell *benchmark = &parsed->cells.items[i];
        /* The filter for a name that was cut also runs the others that start like it. */
        if (cell->listed_name && benchmark_name_cut(SPAN_OF(cell->listed_name)) &&
            parsed->cells.count > 1 && benchmark_name_cut(SPAN_OF(benchmark->name)) &&
            !text_equals(benchmark->name, cell->listed_name))
            continue;
        struct trial *trial = &record->trials.items[head];
        const char *within = name_within(cell, parsed, benchmark->name);
        if (within) {
            OWNED char *name = format_text("%s/%s", cell->id, within);
            const struct cell *known = record_find_cell(record, name);
            if (known && known->trials.items[known->trials.count - 1] > head)
                ok = fail(error, "two benchmarks in its output would both be called %s", name);
            else
                trial = record_add_trial(record, record_cell(record, name), trial->round,
                                         trial->side, trial->order);
        }
        ok = ok && add_medians(record, trial, parsed, benchmark, error);
        take_failure(trial, parsed, benchmark);
        /* Before 1.8, SkipWithError is Google Benchmark's only way to skip. */
        if (trial->failure && (text_starts_with(trial->failure, "skipped: ") ||
                               text_equals(cell->suite, "google-benchmark")))
            note_skip(trial, trial->failure);
    }
    return ok;
}
