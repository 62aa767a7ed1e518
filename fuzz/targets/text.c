/* The small parsers. The first byte chooses one, and a form feed parts two inputs for those that
   take two. */
#include <math.h>

#include "commands/options/parameters.h"
#include "formats/core/foreign_unit.h"
#include "formats/csv/csv_number.h"
#include "formats/prometheus/prometheus.h"
#include "fuzz.h"
#include "os/cpu_list.h"
#include "process/command_line.h"
#include "process/script.h"
#include "record/env_file.h"
#include "record/resources.h"
#include "runner/profile/folded.h"
#include "runner/schedule/shard.h"
#include "runner/trial/pipeline.h"
#include "serve/http/negotiate.h"
#include "util/timestamp.h"
#include "values/command_values.h"

struct part {
    char *text; /* ends in a NUL, and may hold others */
    size_t length;
};

static void read_env(const struct part *parts, struct error *error)
{
    SCOPED(text_pairs) pairs = {0};
    explained(env_parse(parts->text, parts->length, "input", &pairs, error), error);
}

static void read_resources(const struct part *parts, struct error *error)
{
    SCOPED(resources) before = {0};
    SCOPED(resources) after = {0};
    struct resource_use use;
    if (explained(resources_parse(parts[0].text, parts[0].length, "before", &before, error) &&
                      resources_parse(parts[1].text, parts[1].length, "after", &after, error) &&
                      resources_difference(&before, &after, 100, &use, error),
                  error))
        REQUIRE(isfinite(use.cpu_seconds) && use.cpu_seconds >= 0, "");
}

static void take_figure(void *context, const char *name, enum metric_source source,
                        struct value value)
{
    (void)context;
    REQUIRE(name[0], "a figure with no name");
    REQUIRE(source != SOURCE_COUNTER || !(value_as_double(&value) < 0), name);
}

static void read_scrapes(const struct part *parts, struct error *error)
{
    SCOPED(scrape) before = {0};
    SCOPED(scrape) after = {0};
    explained(prometheus_parse(parts[0].text, parts[0].length, "before", &before, error) &&
                  prometheus_parse(parts[1].text, parts[1].length, "after", &after, error) &&
                  prometheus_difference(&before, &after, take_figure, NULL, error),
              error);
}

static void read_budget(const struct part *parts, struct error *error)
{
    SCOPED(budgets) budgets = {0};
    if (explained(budgets_add_flag(&budgets, parts->text, error), error)) {
        REQUIRE(budgets.items->max_worse >= 0 || budgets.items->limit.given, "it bounds nothing");
        explained(budget_check_by_name(budgets.items, error), error);
        wildcard_matches(budgets.items->metric, parts[1].text);
    }
}

static void read_numbers(const struct part *parts, struct error *error)
{
    struct amount amount;
    double number;
    uint64_t count;
    struct csv_number field;
    if (explained(parse_amount(parts->text, &amount, error), error))
        REQUIRE(isfinite(amount.value) && amount.value >= 0, parts->text);
    if (explained(parse_duration(parts->text, &number, error), error))
        REQUIRE(isfinite(number) && number >= 0, parts->text);
    if (explained(parse_percent(parts->text, &number, error), error))
        REQUIRE(isfinite(number) && number >= 0, parts->text);
    if (explained(parse_number(parts->text, &number, error), error))
        REQUIRE(isfinite(number), parts->text);
    explained(parse_count(parts->text, &count, error), error);
    csv_number_parse(parts->text, &field);
    foreign_unit_parse(parts->text);
}

static void read_date(const struct part *parts, struct error *error)
{
    struct date date;
    time_t again;
    explained(timestamp_parse(parts->text, &again, error), error);
    date_parse(parts->text, &date);
    for (enum date_order order = DAY_FIRST; order <= MONTH_FIRST; order++) {
        struct short_text written = timestamp_format(date.when[order]);
        if (date.fits[order] && written.text[4] == '-') /* a zone can lead past the year 9999 */
            REQUIRE(timestamp_parse(written.text, &again, error) && again == date.when[order],
                    written.text);
    }
}

static void read_parameters(const struct part *parts, struct error *error)
{
    SCOPED(text_list) flags = {0};
    text_list_add(&flags, parts[0].text);
    if (parts[1].length)
        text_list_add(&flags, parts[1].text);
    SCOPED(parameters) parameters = {0};
    if (explained(parameters_parse(&flags, &parameters, error), error)) {
        REQUIRE(parameters.combinations > 0, "a scan of nothing");
        OWNED char *name = copy_text("sort {n} {m} {n");
        parameters_name(&parameters, parameters.combinations - 1, true, &name);
    }
    SCOPED(text_pairs) stages = {0};
    OWNED char *command = pipeline_parse(&flags, &stages, error);
    explained(command, error);
}

static void read_cpus_and_shard(const struct part *parts, struct error *error)
{
    cpu_set_t cpus;
    struct shard shard;
    if (explained(cpu_list_parse(parts->text, &cpus, error), error))
        REQUIRE(CPU_COUNT(&cpus) > 0, parts->text);
    if (explained(shard_parse(parts->text, &shard, error), error))
        REQUIRE(shard.index >= 1 && shard.index <= shard.count, parts->text);
}

/* Whatever is quoted as one word splits back into that word. */
static void split_command(const struct part *parts, struct error *error)
{
    (void)error;
    SCOPED(text_list) words = {0};
    command_split(parts->text, &words);
    text_list_free(&words);
    SCOPED(buffer) line = {0};
    command_append_word(&line, "program");
    command_append_word(&line, parts->text);
    command_split(line.data, &words);
    REQUIRE(words.count == 2 && text_equals(words.items[1], parts->text), line.data);
}

static void watch_script(const struct part *parts, struct error *error)
{
    (void)error;
    SCOPED(script) script = {0};
    SCOPED(buffer) where = {0};
    OWNED char *watched = script_watch(&script, parts[0].text, "it's a $report");
    REQUIRE(!watched || strlen(watched) > strlen(parts[0].text), parts[0].text);
    (void)script_find_broken(&script, "0 1\n1 2\n2 127\n", parts[1].text, &where);
}

static void read_headers(const struct part *parts, struct error *error)
{
    (void)error;
    REQUIRE(preferred_page(parts->text) != PAGE_OPENMETRICS ||
                strcasestr(parts->text, "openmetrics"),
            "");
    REQUIRE(!accepts_gzip(parts->text) || strcasestr(parts->text, "gzip") ||
                strchr(parts->text, '*'),
            "");
}

static void fold_stacks(const struct part *parts, struct error *error)
{
    (void)error;
    struct timed_sample sample = {.pid = 7, .at_ns = parts[0].length, .stack = parts[0].text};
    FILE *log = must_have(fmemopen(parts[1].text, parts[1].length + 1, "r"));
    struct folded_profile profile = {0};
    folded_add(&profile, &(struct timed_samples){&sample, 1, 1}, log,
               parts->length % 2 ? "outer" : NULL);
    SCOPED(buffer) out = {0};
    VECTOR_EACH (stacks, &profile.stacks)
        folded_write(stacks, &out);
    folded_free(&profile);
    (void)fclose(log);
}

static void read_workload_output(const struct part *parts, struct error *error)
{
    struct capture output = {.text = {.data = parts->text, .length = parts->length}};
    (void)error;
    json_object_put(workload_result(&output));
}

static const struct {
    uint8_t letter;
    void (*read)(const struct part *parts, struct error *error);
} parsers[] = {
    {'a', read_headers},   {'b', read_budget},   {'c', read_cpus_and_shard},
    {'d', read_date},      {'e', read_env},      {'f', fold_stacks},
    {'m', read_scrapes},   {'n', read_numbers},  {'p', read_parameters},
    {'r', read_resources}, {'s', split_command}, {'w', read_workload_output},
    {'x', watch_script},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    const char *text = (const char *)data + 1;
    const char *feed = memchr(text, '\f', size - 1);
    size_t first = feed ? (size_t)(feed - text) : size - 1;
    size_t second = feed ? size - 2 - first : 0;
    struct part parts[] = {{copy_bytes(text, first), first},
                           {copy_bytes(feed ? feed + 1 : "", second), second}};
    struct error error = {""};
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (parsers[i].letter == data[0])
            parsers[i].read(parts, &error);
    free(parts[0].text);
    free(parts[1].text);
    return 0;
}
