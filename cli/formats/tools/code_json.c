/* The JSON of nanobench, pyperf and BenchmarkDotNet, which each list a benchmark's samples. */
#include "formats/core/recipe.h"

#define WALL "wall_seconds"

static struct figure nanobench[] = {
    {WALL, {"/measurements/*/elapsed"}, .take = TAKE_EACH},
    {WALL, {"/median(elapsed)"}, .take = TAKE_SUMMARY},
    {0},
};
static struct figure nanobench_counted[] = {
    {WALL, {"/measurements/*/elapsed"}, .take = TAKE_EACH},
    {WALL, {"/median(elapsed)"}, .take = TAKE_SUMMARY},
    {"instructions", {"/measurements/*/instructions"}, .take = TAKE_EACH},
    {"cycles", {"/measurements/*/cpucycles"}, .take = TAKE_EACH},
    {0},
};

/* On a machine without hardware counters, it writes 0 for each. */
static bool read_nanobench(struct reading *reading, const struct hit *result, struct error *error)
{
    const char *name = "";
    const char *title = import_text(result->json, "title");
    OWNED char *qualifiers =
        format_text("%s" QUALIFIER_END "n=%zu" QUALIFIER_END, title ? title : "benchmark",
                    (size_t)import_count(result->json, "complexityN"));
    bool is_counted = import_scaled(json_member(result->json, "median(cpucycles)"), UNSCALED) > 0;
    return json_get_text(result->json, "name", REQUIRED, &name, error) &&
           recipe_add(reading, name, qualifiers, is_counted ? nanobench_counted : nanobench,
                      (struct source){result->json}, error);
}

const struct format nanobench_format = {JSON_RECIPE("nanobench", "/results/*/median(elapsed)",
                                                    "nanobench", .results = {"/results/*"},
                                                    .read = read_nanobench)};

/* What all benchmarks have in common is said once, for the document. */
static const char *pyperf_fact(const struct reading *reading, const struct hit *result,
                               const char *key)
{
    const char *own = import_text(json_member(result->json, "metadata"), key);
    return own ? own : import_text(json_member(reading->document, "metadata"), key);
}

static bool read_pyperf(struct reading *reading, const struct hit *result, struct error *error)
{
    const char *name = pyperf_fact(reading, result, "name");
    const char *unit = pyperf_fact(reading, result, "unit");
    const char *metric = text_equals(unit, "byte")      ? "peak_memory_bytes"
                         : text_equals(unit, "integer") ? "value"
                                                        : WALL;
    /* Warm-ups and calibration have keys of their own. Values were once called samples. */
    struct figure figures[] = {{metric, {"/runs/*/values/*"}, .take = TAKE_EACH},
                               {metric, {"/runs/*/samples/*"}, .take = TAKE_EACH},
                               {0}};
    return name ? recipe_add(reading, name, NULL, figures, (struct source){result->json}, error)
                : fail(error, "its metadata has no \"name\"");
}

const struct format pyperf_format = {JSON_RECIPE(
    "pyperf", "/benchmarks/*/runs", "pyperf", .results = {"/benchmarks/*"}, .read = read_pyperf)};

static struct figure dotnet[] = {
    {WALL, {"/Statistics/OriginalValues/*"}, "ns", TAKE_EACH},
    {WALL, {"/Statistics/Median"}, "ns", TAKE_SUMMARY},
    {"alloc_bytes", {"/Memory/BytesAllocatedPerOperation"}, .take = TAKE_EXACT},
    {0},
};

static bool read_dotnet(struct reading *reading, const struct hit *result, struct error *error)
{
    const char *name = import_text(result->json, "FullName");
    const char *shown = import_text(result->json, "DisplayInfo");
    if (!name && !(name = shown) && !json_get_text(result->json, "Method", REQUIRED, &name, error))
        return false;
    shown = shown ? shown : "";
    /* "Type.Method: Job-ABCDEF(Runtime=.NET 8.0) [N=10]", where the six letters are random. */
    struct match job;
    (void)pattern_find(PATTERN(": (?|Job-[A-Z]{6}\\((.*?)\\)|(.*?))(?: \\[|\\z)"), SPAN_OF(shown),
                       &job);
    OWNED char *qualifiers = format_text("job=%.*s" QUALIFIER_END, SPAN_SHOWN(job.groups[1]));
    return json_member(result->json, "Statistics")
               ? recipe_add(reading, name, qualifiers, dotnet, (struct source){result->json}, error)
               : recipe_add_failure(reading, name, qualifiers,
                                    "it has no statistics, so it failed to build or run", error);
}

const struct format dotnet_format = {JSON_RECIPE("benchmarkdotnet", "/Benchmarks/*/Method",
                                                 "BenchmarkDotNet", .results = {"/Benchmarks/*"},
                                                 .read = read_dotnet)};
