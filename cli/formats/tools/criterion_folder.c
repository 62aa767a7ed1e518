/* Reads the raw samples that criterion leaves under target/criterion: for each benchmark's
   latest run, GROUP/FUNCTION/VALUE/new/ holds sample.json and benchmark.json. */
#include <math.h>
#include <sys/stat.h>

#include "formats/core/import.h"
#include "formats/tools/tools.h"
#include "util/file.h"

/* "criterion", so that `target` serves too, then the three parts of a name, then "new". */
enum { MOST_DEPTH = 5 };

/* The folder that was named may itself be a saved baseline; below it only "new" counts. */
static bool find_runs(const char *folder, unsigned depth, struct text_list *runs,
                      struct error *error)
{
    if (file_exists_in(folder, "sample.json")) {
        if (depth == 0 || text_ends_with(folder, "/new"))
            text_list_add(runs, folder);
        return true;
    }
    SCOPED(text_list) names = {0};
    bool ok = depth == MOST_DEPTH || directory_list(folder, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        OWNED char *path = format_text("%s/%s", folder, names.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            ok = find_runs(path, depth + 1, runs, error);
    }
    return ok;
}

bool criterion_detect_folder(const char *path)
{
    SCOPED(text_list) runs = {0};
    struct error ignored;
    (void)find_runs(path, 0, &runs, &ignored);
    return runs.count > 0;
}

static struct json_object *load(const char *folder, const char *name, struct error *error)
{
    OWNED char *path = format_text("%s/%s", folder, name);
    SCOPED(buffer) text = {0};
    return file_read_text(path, MOST_FILE_BYTES, &text, error)
               ? json_parse(buffer_text(&text), text.length, path, error)
               : NULL;
}

static bool read_samples(struct import *import, struct json_object *benchmark,
                         struct json_object *sample, struct error *error)
{
    const char *name = "";
    struct json_object *iterations = NULL;
    struct json_object *times = NULL;
    uint32_t cell;
    if (!json_get_text(benchmark, "full_id", REQUIRED, &name, error) ||
        !json_get(sample, "iters", json_type_array, REQUIRED, &iterations, error) ||
        !json_get(sample, "times", json_type_array, REQUIRED, &times, error) ||
        !import_new_cell(import, name, NULL, &cell, error))
        return false;
    size_t count = json_item_count(times);
    if (!count || count != json_item_count(iterations))
        return fail(error, "\"iters\" and \"times\" must be of one length, and not empty");
    struct json_object *throughput = json_member(benchmark, "throughput");
    struct json_object *both = json_member(throughput, "ElementsAndBytes");
    uint64_t bytes = import_count(throughput, "Bytes") + import_count(throughput, "BytesDecimal") +
                     import_count(both, "bytes");
    uint64_t elements = import_count(throughput, "Elements") + import_count(both, "elements");
    for (size_t i = 0; i < count; i++) {
        double seconds = import_scaled(json_item(times, i), (struct scale){-9, 1}) /
                         import_scaled(json_item(iterations, i), UNSCALED);
        if (!isfinite(seconds) || seconds < 0)
            return fail(error, "sample %zu has no time per iteration", i + 1);
        struct trial *trial = import_trial(import, cell, SIDE_CANDIDATE, error);
        if (!trial)
            return false;
        trial_set_real(trial, import_metric(import, "wall_seconds", NULL), seconds);
        if (bytes || elements)
            trial_set_real(
                trial, import_metric(import, bytes ? "bytes_per_second" : "items_per_second", NULL),
                (double)(bytes ? bytes : elements) / seconds);
    }
    return true;
}

bool criterion_read_folder(const char *path, struct record *record, struct error *error)
{
    struct import import = import_begin(record, "criterion");
    SCOPED(text_list) runs = {0};
    bool ok = find_runs(path, 0, &runs, error);
    for (size_t i = 0; ok && i < runs.count; i++) {
        OWNED_JSON struct json_object *benchmark = load(runs.items[i], "benchmark.json", error);
        OWNED_JSON struct json_object *sample =
            benchmark ? load(runs.items[i], "sample.json", error) : NULL;
        ok = sample && (read_samples(&import, benchmark, sample, error) ||
                        fail_within(error, "%s", runs.items[i]));
    }
    return import_end(&import, ok, path, error);
}
