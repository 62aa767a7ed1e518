/* The table of formats. */
#include "formats/table.h"

/* CSV is last, since a log's lines can look like a table. A tool that writes both JSON and text has
   two rows of one name, with the JSON first. */
#define EACH_FORMAT(ROW)                                                                           \
    ROW(tare_format)                                                                               \
    ROW(krabka_format)                                                                             \
    ROW(hyperfine_format)                                                                          \
    ROW(google_benchmark_format)                                                                   \
    ROW(jmh_format)                                                                                \
    ROW(pytest_benchmark_format)                                                                   \
    ROW(meguri_format)                                                                             \
    ROW(nanobench_format)                                                                          \
    ROW(pyperf_format)                                                                             \
    ROW(dotnet_format)                                                                             \
    ROW(go_json_format)                                                                            \
    ROW(go_format)                                                                                 \
    ROW(criterion_format)                                                                          \
    ROW(cargo_format)                                                                              \
    ROW(folded_format)                                                                             \
    ROW(divan_format)                                                                              \
    ROW(gungraun_format)                                                                           \
    ROW(iai_format)                                                                                \
    ROW(catch2_format)                                                                             \
    ROW(pgbench_format)                                                                            \
    ROW(sysbench_format)                                                                           \
    ROW(fio_format)                                                                                \
    ROW(redis_benchmark_format)                                                                    \
    ROW(memtier_format)                                                                            \
    ROW(wrk_format)                                                                                \
    ROW(k6_format)                                                                                 \
    ROW(k6_text_format)                                                                            \
    ROW(oha_format)                                                                                \
    ROW(llama_bench_format)                                                                        \
    ROW(llama_bench_csv_format)                                                                    \
    ROW(vllm_format)                                                                               \
    ROW(vllm_text_format)                                                                          \
    ROW(bencher_format)                                                                            \
    ROW(action_format)                                                                             \
    ROW(csv_format)

#define DECLARE(name) extern const struct format name;
#define ADDRESS(name) &(name),
EACH_FORMAT(DECLARE)
const struct format *const formats[] = {EACH_FORMAT(ADDRESS) NULL};

static bool serves(const struct format *format, enum format_use use)
{
    return use == FORMAT_WRITE ? format->write != NULL : format->read || format->read_folder;
}

char *format_list_names(enum format_use use)
{
    struct buffer names = {0};
    for (const struct format *const *format = formats; *format; format++)
        if (serves(*format, use) &&
            (format == formats || !text_equals(format[-1]->name, (*format)->name)))
            buffer_printf(&names, "%s%s", names.length ? ", " : "", (*format)->name);
    return buffer_take(&names);
}

const struct format *format_find(const char *name, enum format_use use, struct error *error)
{
    for (const struct format *const *format = formats; *format; format++)
        if (serves(*format, use) && strcasecmp(name, (*format)->name) == 0)
            return *format;
    OWNED char *names = format_list_names(use);
    error_set(error, "\"%s\" is no format that tare %s; choose from %s", name,
              use == FORMAT_WRITE ? "writes" : "reads", names);
    return NULL;
}
