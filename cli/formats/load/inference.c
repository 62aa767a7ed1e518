/* The benchmarks of inference engines: llama-bench, and vLLM's serving benchmark. */
#include "formats/core/recipe.h"
#include "formats/csv/csv_objects.h"

#define TOKENS "tokens_per_second"

static struct figure llama_bench[] = {
    {TOKENS, {"/samples_ts/*"}, .take = TAKE_EACH},
    {TOKENS, {"/avg_ts"}, .take = TAKE_SUMMARY},
    {0},
};

/* A test has the name that llama-bench's own table gives it. Its settings change from version to
   version, so each member is one unless it is known to be something else. */
static bool read_llama_test(struct reading *reading, const struct hit *result, struct error *error)
{
    struct json_object *test = result->json;
    size_t prompt = import_count(test, "n_prompt");
    size_t generated = import_count(test, "n_gen");
    size_t depth = import_count(test, "n_depth");
    SCOPED(buffer) name = {0};
    SCOPED(buffer) qualifiers = {0};
    if (prompt)
        buffer_printf(&name, "pp%zu%s", prompt, generated ? "+" : "");
    if (generated || !prompt)
        buffer_printf(&name, "tg%zu", generated);
    if (depth)
        buffer_printf(&name, " @ d%zu", depth);
    json_object_object_foreach (test, key, value)
        if (value && !pattern_find(PATTERN("\\A(?:avg_|stddev_|samples_|test_time|build_number|"
                                           "model_size|model_n_params)"),
                                   SPAN_OF(key), NULL))
            buffer_printf(&qualifiers, "%s=%s" QUALIFIER_END, key, json_object_get_string(value));
    struct provenance *provenance = &reading->import.record->provenance;
    if (!reading->import.cells.count) {
        replace_text(&provenance->subjects[SIDE_CANDIDATE].revision,
                     import_text(test, "build_commit"));
        import_start_time(&reading->import, import_text(test, "test_time"));
    }
    return recipe_add(reading, buffer_text(&name), qualifiers.data, llama_bench,
                      (struct source){test}, error);
}

const struct format llama_bench_format = {
    JSON_RECIPE("llama-bench", "/avg_ts", "llama-bench", .read = read_llama_test)};

static bool read_llama_csv(const struct input *input, struct record *record, struct error *error)
{
    return csv_read_objects(input, NULL, record, error);
}

const struct format llama_bench_csv_format = {
    .name = "llama-bench",
    .sign =
        &(struct pattern){"(?i)\\A(?:.*+\n){0,200}?\\K(?!" CSV_OWN_COLUMNS
                          ")(?=[\" ]*+\\w++[\" ]*+[,;\t])(?=.*?\\bavg_ts\\b)(?=.*?\\bn_gen\\b)"},
    .read = read_llama_csv,
    .recipe = &(struct recipe){"llama-bench", .read = read_llama_test},
};

/* The whole request, the time to its first token, per token after that, and between tokens. */
#define VLLM_LATENCIES(ROWS)                                                                       \
    ROWS(LATENCY, "e2el", "(?:E2EL|E2E Latency)"), ROWS("ttft_" LATENCY, "ttft", "TTFT"),          \
        ROWS("tpot_" LATENCY, "tpot", "TPOT"), ROWS("itl_" LATENCY, "itl", "ITL")

#define VLLM_JSON(metric, key, label)                                                              \
    {metric ".mean", {"/mean_" key "_ms"}, "ms"}, {metric ".p50", {"/median_" key "_ms"}, "ms"},   \
    {                                                                                              \
        metric ".p", {"/p*_" key "_ms"}, "ms"                                                      \
    }

static struct figure vllm_json[] = {
    {OPS, {"/request_throughput"}},
    {TOKENS, {"/output_throughput"}},
    {"total_" TOKENS, {"/total_token_throughput"}},
    {"good_" OPS, {"/request_goodput*"}},
    VLLM_LATENCIES(VLLM_JSON),
    {ERRORS, {"/failed"}},
    {ERRORS, {"/num_prompts"}},
    {ERRORS, {"/completed"}, .take = TAKE_LESS},
    {0},
};

const struct format vllm_format = {
    JSON_RECIPE("vllm", "/request_throughput", "vllm", .figures = vllm_json,
                .settings = (struct setting[]){{"model", {"/model_id"}},
                                               {"rate", {"/request_rate"}},
                                               {"concurrency", {"/max_concurrency"}},
                                               {"prompts", {"/num_prompts"}},
                                               {0}})};

#define VLLM_TEXT(metric, key, label)                                                              \
    {metric ".mean", {LINE "Mean " label " \\(ms\\):" VALUE}, "ms"},                               \
        {metric ".p50", {LINE "Median " label " \\(ms\\):" VALUE}, "ms"},                          \
    {                                                                                              \
        metric ".p", {LINE "P([\\d.]++) " label " \\(ms\\):" VALUE}, "ms"                          \
    }

static struct figure vllm_text[] = {
    {OPS, {LINE "Request throughput \\(req/s\\):" VALUE}},
    {TOKENS, {LINE "Output token throughput \\(tok/s\\):" VALUE}},
    {"total_" TOKENS, {LINE "Total [Tt]oken throughput \\(tok/s\\):" VALUE}},
    {"good_" OPS, {LINE "Request goodput \\(req/s\\):" VALUE}},
    VLLM_LATENCIES(VLLM_TEXT),
    {ERRORS, {LINE "Failed requests:" VALUE}},
    /* Older versions tell only how many succeeded, after printing their arguments. */
    {ERRORS, {"\\bnum_prompts=(\\d++)"}},
    {ERRORS, {LINE "Successful requests:" VALUE}, .take = TAKE_LESS},
    {0},
};

#define VLLM_START LINE "=++ Serving Benchmark Result =++"

const struct format vllm_text_format = {RECIPE(
    "vllm", VLLM_START, "vllm", .results = {VLLM_START}, .ending = {LINE "={20,}+\\h*+$"},
    .figures = vllm_text,
    .settings = (struct setting[]){{"rate", {LINE "Request rate configured \\(RPS\\):" VALUE}},
                                   {"concurrency", {LINE "Maximum request concurrency:" VALUE}},
                                   {0}})};
