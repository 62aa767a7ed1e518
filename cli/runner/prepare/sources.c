/* Keeps a run's inventory, and refuses to resume the run if that has changed. */
#include "runner/prepare/sources.h"

#include <sys/stat.h>

#include "runner/prepare/inventory.h"
#include "util/file.h"

/* A file that is gone, or that changed while the trials ran, may be their output. */
static bool has_changed_after(const char *path, const char *result)
{
    struct stat file;
    struct stat saved;
    return stat(path, &file) == 0 && stat(result, &saved) == 0 &&
           (file.st_ctim.tv_sec != saved.st_ctim.tv_sec
                ? file.st_ctim.tv_sec > saved.st_ctim.tv_sec
                : file.st_ctim.tv_nsec > saved.st_ctim.tv_nsec);
}

static bool has_builds(const struct contract *contract)
{
    return contract->sides[SIDE_REFERENCE].build || contract->sides[SIDE_CANDIDATE].build;
}

static bool refuse(const struct journal *journal, const char *key, struct error *error)
{
    return fail(
        error,
        "can't resume %s: %s has changed since its trials were run, so they tell nothing of "
        "what is there now; start again in a new folder, or remove this one",
        journal->directory, strchr(key, ' ') + 1);
}

/* A file that has since been committed is no longer listed, but may be the same. */
static bool is_as_saved(const struct text_pairs *now, const char *key, const char *digest)
{
    struct file_state state = {0};
    const char *listed = text_pairs_get(now, key);
    if (!listed)
        file_state_update(&state, strchr(key, ' ') + 1);
    return text_equals(listed ? listed : state.digest.hex, digest);
}

static bool compare(const struct text_pairs *now, struct buffer *saved,
                    const struct contract *contract, const struct journal *journal,
                    struct error *error)
{
    bool hooks_write = contract_has_hooks(contract);
    bool builds = has_builds(contract);
    OWNED char *verdict = format_text("%s/verdict.json", journal->directory);
    SCOPED(text_pairs) earlier = {0};
    for (char *rest = saved->data, *key; (key = strsep(&rest, "\n")) && strchr(key, ' ');) {
        const char *digest = strsep(&key, " ");
        text_pairs_set(&earlier, key, digest);
        if (text_starts_with(key, SETTINGS) && path_is_recipe(key) && !text_pairs_get(now, key))
            return refuse(journal, key, error);
        if (strchr(key, ' ') && !text_starts_with(key, SETTINGS) &&
            !is_as_saved(now, key, digest) && !(hooks_write && text_starts_with(key, PRODUCT)) &&
            (!text_starts_with(key, DATA) || has_changed_after(key + strlen(DATA), verdict)))
            return refuse(journal, key, error);
    }
    VECTOR_EACH (file, now)
        if (!text_pairs_get(&earlier, file->key) &&
            (text_starts_with(file->key, EDITED) ||
             (text_starts_with(file->key, CODE) && builds && !hooks_write) ||
             ((text_starts_with(file->key, SETTINGS) || text_starts_with(file->key, CODE)) &&
              has_changed_after(strchr(file->key, ' ') + 1, verdict))))
            return refuse(journal, file->key, error);
    return true;
}

/* For a directory of release 1.0, which has no digests. */
static bool compare_times(const struct text_pairs *now, const struct contract *contract,
                          const struct journal *journal, struct error *error)
{
    OWNED char *start = format_text("%s/%s", journal->directory, JOURNAL_START);
    VECTOR_EACH (file, now)
        if ((text_starts_with(file->key, EDITED) ||
             (text_starts_with(file->key, CODE) && !contract_has_hooks(contract))) &&
            has_changed_after(strchr(file->key, ' ') + 1, start))
            return refuse(journal, file->key, error);
    return true;
}

/* A comparison that is continued builds again, so what a build makes is left out. */
static bool check_in_record(const struct text_pairs *digests, const struct record *earlier,
                            struct record *record, struct error *error)
{
    uint64_t sum = 0;
    VECTOR_EACH (file, digests)
        if (!text_starts_with(file->key, PRODUCT) && !text_starts_with(file->key, DATA))
            sum += hash_bytes(file->value, strlen(file->value), 0);
    OWNED char *text = format_text("%016jx", (uintmax_t)sum);
    text_pairs_set(&record->settings, "sources", text);
    const char *before = earlier ? text_pairs_get(&earlier->settings, "sources") : NULL;
    return !before || text_equals(before, text) ||
           fail(error, "can't resume the run in --output: a source here has changed since its "
                       "trials were run, or a variable that its commands use; start again without "
                       "--resume");
}

/* With no build or hook to make them anew, inputs and programs must stay too. The trials may have
   made more of them. */
static bool check_products(const struct text_pairs *digests, const struct prepared_run *run,
                           struct record *record, struct error *error)
{
    SCOPED(buffer) now = {0};
    if (has_builds(run->contract) || contract_has_hooks(run->contract))
        return true;
    VECTOR_EACH (file, digests)
        if (text_starts_with(file->key, PRODUCT))
            buffer_printf(&now, "%s%.16s", now.length ? " " : "", file->value);
    if (now.length)
        text_pairs_set(&record->settings, "inputs", now.data);
    const struct record *earlier = run->request->earlier;
    const char *saved = earlier ? text_pairs_get(&earlier->settings, "inputs") : NULL;
    OWNED char *before = saved ? copy_text(saved) : NULL;
    for (char *rest = before, *digest; (digest = strsep(&rest, " "));)
        if (!strstr(buffer_text(&now), digest))
            return fail(error, "can't resume the run in --output: its input, or a program that it "
                               "runs, has changed since its trials; start again without --resume");
    return true;
}

static bool check_data(const struct text_pairs *digests, const struct run_request *request,
                       struct record *record, struct error *error)
{
    SCOPED(buffer) now = {0};
    const char *saved =
        request->earlier ? text_pairs_get(&request->earlier->settings, "data") : NULL;
    VECTOR_EACH (file, digests) {
        if (!text_starts_with(file->key, DATA))
            continue;
        const char *path = file->key + strlen(DATA);
        OWNED char *digest = format_text("%.16s", file->value);
        buffer_printf(&now, "%s%s", now.length ? " " : "", digest);
        if (saved && !strstr(saved, digest) && has_changed_after(path, request->saved_as))
            return fail(error,
                        "can't resume the run in --output: %s has changed since its trials; start "
                        "again without --resume",
                        path);
    }
    if (now.length)
        text_pairs_set(&record->settings, "data", now.data);
    return true;
}

static bool check_in_directory(const struct text_pairs *digests, const struct contract *contract,
                               const struct journal *journal, struct error *error)
{
    SCOPED(buffer) text = {0};
    if (journal->resumes && !file_exists_in(journal->directory, JOURNAL_SOURCES))
        return compare_times(digests, contract, journal, error);
    if (journal->resumes)
        return file_read_text_in(journal->directory, JOURNAL_SOURCES, &text, error) &&
               compare(digests, &text, contract, journal, error);
    VECTOR_EACH (file, digests)
        buffer_printf(&text, "%s %s\n", file->value, file->key);
    return file_save_in(journal->directory, JOURNAL_SOURCES, &text, error);
}

/* Caches and the system's state change all the time, so they are left out. */
bool sources_add_used(const struct prepared_run *run, const struct journal *journal,
                      const struct footprint *used, const struct name_table *known,
                      struct error *error)
{
    SCOPED(buffer) added = {0};
    SCOPED(buffer) text = {0};
    if (!journal->directory || !file_exists_in(journal->directory, JOURNAL_SOURCES))
        return true;
    VECTOR_EACH (file, &used->files)
        if (file->is_seen && !file->is_written && file->state.changed_at <= run->built_after &&
            name_table_find(known, file->path, strlen(file->path)) == NAME_NOT_FOUND &&
            !path_is_systems(file->path) && !path_within(file->path, journal->worktrees) &&
            !pattern_find(PATTERN("\\n|/\\.(?:git|cache)/|\\A/(?:run|var/(?!tmp/))"),
                          SPAN_OF(file->path), NULL) &&
            !is_directory(file->path))
            buffer_printf(&added, "%s %s%s\n", file->state.digest.hex,
                          file->role == FILE_DATA ? DATA : PRODUCT, file->path);
    if (!added.length)
        return true;
    if (!file_read_text_in(journal->directory, JOURNAL_SOURCES, &text, error))
        return false;
    buffer_append_text(&text, added.data);
    return file_save_in(journal->directory, JOURNAL_SOURCES, &text, error);
}

bool sources_check(const struct prepared_run *run, const struct journal *journal,
                   struct record *record, struct error *error)
{
    const struct contract_side *sides = run->contract->sides;
    if ((!journal->directory && !run->request->saved_as) ||
        (sides[SIDE_REFERENCE].git && sides[SIDE_CANDIDATE].git))
        return true;
    SCOPED(text_pairs) digests = inventory_take(run, journal->directory, record);
    return journal->directory ? check_in_directory(&digests, run->contract, journal, error)
                              : check_in_record(&digests, run->request->earlier, record, error) &&
                                    check_products(&digests, run, record, error) &&
                                    check_data(&digests, run->request, record, error);
}
