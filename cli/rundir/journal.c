/* Writes a gate's run directory. Each file that a later run relies on appears by a rename,
   so a kill at any moment leaves a directory that --resume can use. */
#include "rundir/journal.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf8.h"
#include "os/remove.h"
#include "os/seconds.h"
#include "process/job.h"
#include "record/record_json.h"
#include "util/file.h"

enum { MOST_FOLDER_NAME_BYTES = 200 };

/* What is written before the first trial. */
static const char *const opening_files[] = {
    JOURNAL_START,   "host.env",      "provenance.env", "contract.sha256",
    "contract.json", "contract.yaml", JOURNAL_SOURCES,  NULL};

static bool has(const struct journal *journal, const char *name)
{
    return faccessat(journal->lock, name, F_OK, 0) == 0;
}

void journal_remove(const struct journal *journal, const char *name)
{
    (void)unlinkat(journal->lock, name, 0);
}

static const char *contract_file(const struct contract *contract)
{
    const char *text = buffer_text(&contract->bytes);
    return text[strspn(text, " \t\r\n\xef\xbb\xbf")] == '{' ? "contract.json" : "contract.yaml";
}

static bool check_same_contract(const struct journal *journal, const struct contract *contract,
                                struct error *error)
{
    const char *name = has(journal, "contract.json") ? "contract.json" : "contract.yaml";
    if (!has(journal, name))
        return !journal->resumes || fail(error, "%s has lost its contract", journal->directory);
    OWNED char *path = format_text("%s/%s", journal->directory, name);
    struct digest digest;
    return digest_file(path, &digest, error) &&
           (text_equals(digest.hex, contract->digest.hex) ||
            fail(error,
                 "can't resume: the contract has changed since %s was copied; give the "
                 "same one with the same flags, or start again in a new folder",
                 path));
}

static bool is_partial_copy(const char *name)
{
    return text_ends_with(name, ".partial") &&
           (text_starts_with(name, "contract.") || strstr(name, ".json.") ||
            strstr(name, ".env.") || text_starts_with(name, JOURNAL_SOURCES) ||
            text_starts_with(name, "report.md."));
}

static bool check_contents(const struct journal *journal, bool resume,
                           const struct text_list *names, struct error *error)
{
    if (has(journal, JOURNAL_START) && !resume)
        return fail(error,
                    "%s already holds a run; continue it with --resume, or choose a new "
                    "folder",
                    journal->directory);
    VECTOR_EACH (name, names) {
        bool own = is_partial_copy(*name) || text_find(opening_files, *name) != NAME_NOT_FOUND;
        if (!journal->resumes && !(resume && own))
            return fail(error, "%s holds something else (%s); choose a new or empty folder%s",
                        journal->directory, *name,
                        own ? ", or add --resume if a killed run left it" : "");
    }
    return true;
}

/* Takes the lock if it can. A killed run's child holds it for a moment more, until its exec.
   Some network file systems have no locks, and the run goes ahead without one. */
static bool is_in_use(int folder)
{
    for (int tries = 0; tries < 25; tries++) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return false;
        sleep_milliseconds(10);
    }
    return true;
}

static bool take_directory(struct journal *journal, bool resume, const struct contract *contract,
                           struct error *error)
{
    if (!directory_make(journal->directory, error))
        return false;
    journal->lock = open(journal->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (journal->lock < 0)
        return fail_errno(error, "can't open %s", journal->directory);
    if (is_in_use(journal->lock))
        return fail(error, "%s is in use by a gate that is still running", journal->directory);
    journal->resumes = resume && has(journal, JOURNAL_START);
    SCOPED(text_list) names = {0};
    bool ok = directory_list(journal->directory, &names, error) &&
              check_contents(journal, resume, &names, error) &&
              check_same_contract(journal, contract, error);
    VECTOR_EACH (name, &names)
        if (ok && is_partial_copy(*name))
            journal_remove(journal, *name);
    return ok;
}

/* Named after the run directory, so that a resumed run finds its builds, or makes them again
   with the same paths compiled in. */
static bool make_worktree_folder(struct journal *journal, const struct contract_side *sides,
                                 struct error *error)
{
    if (!sides[SIDE_REFERENCE].git && !sides[SIDE_CANDIDATE].git)
        return true;
    OWNED char *own = realpath(journal->directory, NULL);
    OWNED char *parent = realpath(temporary_folder(), NULL);
    OWNED char *path = own && parent ? format_text("%s/tare-worktrees-%.16s", parent,
                                                   digest_bytes(own, strlen(own)).hex)
                                     : NULL;
    struct stat status;
    if (!path || (mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return fail_errno(error, "can't make a folder in %s", temporary_folder());
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return fail(error, "%s is not a folder of yours; set TMPDIR to use another place", path);
    journal->worktrees = copy_text(path);
    return true;
}

static bool copy_contract(const struct journal *journal, const struct contract *contract,
                          struct error *error)
{
    struct buffer text = {0};
    buffer_append(&text, contract->bytes.data, contract->bytes.length);
    if (!file_save_in(journal->directory, contract_file(contract), &text, error))
        return false;
    buffer_printf(&text, "%s  %s\n", contract->digest.hex, contract_file(contract));
    return file_save_in(journal->directory, "contract.sha256", &text, error);
}

bool journal_open(struct journal *journal, const char *directory, bool resume,
                  const struct contract *contract, struct error *error)
{
    if (!directory)
        return true;
    *journal = (struct journal){.directory = directory, .lock = -1};
    if (take_directory(journal, resume, contract, error))
        return (journal->resumes || copy_contract(journal, contract, error)) &&
               make_worktree_folder(journal, contract->sides, error);
    if (journal->lock >= 0)
        close(journal->lock);
    *journal = (struct journal){0};
    return false;
}

static void add_line(struct buffer *out, const char *prefix, const char *key, const char *value)
{
    if (!value)
        return;
    buffer_printf(out, "%s%s%s=", prefix, *prefix ? "_" : "", key);
    buffer_append_printable(out, value);
    buffer_append_char(out, '\n');
}

static bool save_provenance(const char *folder, const struct record *record, struct error *error)
{
    struct buffer text = {0};
    add_line(&text, "", "contract_sha256", record->contract.sha256);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct subject *subject = &record->provenance.subjects[side];
        const char *name = side_names[side];
        add_line(&text, name, "label", subject->label ? subject->label : name);
        add_line(&text, name, "revision", subject->revision);
        add_line(&text, name, "image", subject->image);
        add_line(&text, name, "image_digest", subject->image_digest);
    }
    add_line(&text, "", "started_at", record->provenance.started_at);
    buffer_printf(&text, "seed=%ju\n", (uintmax_t)record->seed);
    return file_save_in(folder, "provenance.env", &text, error);
}

static bool save_host(const char *folder, const struct host *host, struct error *error)
{
    struct buffer text = {0};
    add_line(&text, "", "cpu_model", host->cpu_model ? host->cpu_model : host->architecture);
    add_line(&text, "", "kernel", host->kernel);
    buffer_printf(&text,
                  "logical_cpus=%ju\nmemory_bytes=%ju\ndisk_available_bytes=%ju\n"
                  "clock_ticks_per_second=%ju\n",
                  (uintmax_t)host->logical_cpus, (uintmax_t)host->memory_bytes,
                  (uintmax_t)host->disk_available_bytes, (uintmax_t)host->clock_ticks_per_second);
    return file_save_in(folder, "host.env", &text, error);
}

/* All of the record but its trials. */
static bool save_start(struct journal *journal, const struct record *record, struct error *error)
{
    struct record start = *record;
    start.trials.count = start.cells.count = start.metrics.count = 0;
    struct buffer text = {0};
    record_to_json(&start, &text);
    journal->saved_notes = record->warnings.count + record->settings.count;
    return file_save_in(journal->directory, JOURNAL_START, &text, error);
}

bool journal_start(struct journal *journal, const struct record *record, struct error *error)
{
    return !journal->directory ||
           (save_provenance(journal->directory, record, error) &&
            save_host(journal->directory, record->provenance.hosts.items, error) &&
            save_start(journal, record, error));
}

/* Distinct names give distinct folders, and none leaves its parent. */
static void append_folder_name(struct buffer *path, const char *name)
{
    size_t start = path->length;
    for (const char *next = name; *next; next++)
        if (isalnum((unsigned char)*next) || strchr("-_", *next) || (*next == '.' && next > name))
            buffer_append_char(path, *next);
        else
            buffer_printf(path, "%%%02X", (unsigned char)*next);
    if (path->length - start > MOST_FOLDER_NAME_BYTES) {
        buffer_truncate(path, start + MOST_FOLDER_NAME_BYTES);
        buffer_printf(path, "~%.32s", digest_bytes(name, strlen(name)).hex);
    }
}

char *journal_trial_folder(const struct journal *journal, const struct contract *contract,
                           const struct slot *slot)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/trials/round-%u/%s/", journal->directory, slot->round,
                  side_names[slot->side]);
    append_folder_name(&path, contract->cells.items[slot->cell].id);
    return buffer_take(&path);
}

bool journal_begin_trial(const struct journal *journal, const struct contract *contract,
                         const struct slot *slot, char **folder, struct error *error)
{
    *folder =
        journal->directory && slot->round ? journal_trial_folder(journal, contract, slot) : NULL;
    if (!*folder)
        return true;
    OWNED char *order = format_text("%ju\n", (uintmax_t)slot->order);
    return directory_make(*folder, error) && journal_keep(*folder, "order", order, error);
}

int journal_open_log(const char *folder, const char *name, struct error *error)
{
    if (!folder)
        return open_scratch_file(error);
    OWNED char *path = format_text("%s/%s", folder, name);
    int descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        error_set_errno(error, "can't write %s", path);
    return descriptor;
}

bool journal_keep(const char *folder, const char *name, const char *text, struct error *error)
{
    int descriptor = journal_open_log(folder, name, error);
    if (descriptor < 0)
        return false;
    bool ok = write_all(descriptor, text, strlen(text)) ||
              fail_errno(error, "can't write %s/%s", folder, name);
    close(descriptor);
    /* Unlike file_write it spends no sync between trials: none counts until it is committed. */
    if (!ok) {
        OWNED char *path = format_text("%s/%s", folder, name);
        (void)unlink(path);
    }
    return ok;
}

bool journal_commit(struct journal *journal, const char *folder, const struct record *record,
                    size_t first, struct error *error)
{
    if (!folder)
        return true;
    if (record->warnings.count + record->settings.count != journal->saved_notes &&
        !save_start(journal, record, error))
        return false;
    struct buffer text = {0};
    record_trials_to_json(record, first, record->trials.count - first, &text);
    return file_save_in(folder, JOURNAL_TRIAL, &text, error);
}

void journal_close(struct journal *journal, bool discard)
{
    if (!journal->directory)
        return;
    if (discard) {
        OWNED char *trials = format_text("%s/trials", journal->directory);
        directory_remove(trials);
        for (const char *const *name = opening_files; *name; name++)
            journal_remove(journal, *name);
    }
    if (journal->worktrees)
        (void)rmdir(journal->worktrees);
    free(journal->worktrees);
    close(journal->lock);
}
