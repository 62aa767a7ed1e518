/* Finds the records in what a user names, and adds them to the history. */
#include "history/intake.h"

#include <sys/stat.h>

#include "formats/input.h"
#include "formats/table.h"
#include "record/record_json.h"
#include "util/file.h"
#include "util/timestamp.h"

static bool store(struct intake *intake, const struct record *record, const char *text,
                  const struct labels *labels, struct error *error)
{
    return (intake->database.handle ||
            database_open(&intake->database, intake->database_path, ACCESS_WRITE, error)) &&
           history_store(&intake->database, record, text, labels, &intake->tally, error);
}

struct trial_group VECTOR_OF(const struct trial *);
struct trial_groups VECTOR_OF(struct trial_group);

static const char *note_or_empty(const struct trial *trial, const char *key)
{
    const char *note = text_pairs_get(&trial->notes, key);
    return note ? note : "";
}

static const char *prefer(const char *label, const char *note)
{
    return label || !*note ? label : note;
}

/* What the user's labels leave open, from the notes that a CSV's columns became. */
static struct labels labels_of(const struct trial *trial, const struct labels *given)
{
    return (struct labels){
        .revision = prefer(given->revision, note_or_empty(trial, "revision")),
        .branch = prefer(given->branch, note_or_empty(trial, "branch")),
        .machine = prefer(prefer(given->machine, note_or_empty(trial, "machine")),
                          note_or_empty(trial, "host")),
        .time = prefer(given->time, note_or_empty(trial, "time")),
    };
}

/* The two sides of a comparison are one run, though their revisions differ. */
static bool has_labels_in_notes(const struct record *record)
{
    if (record->design != DESIGN_BLOCKS && record->provenance.subjects[SIDE_CANDIDATE].revision)
        return false;
    VECTOR_EACH (trial, &record->trials) {
        struct labels own = labels_of(trial, &(struct labels){0});
        if (own.revision || own.branch || own.machine || own.time)
            return true;
    }
    return false;
}

/* By machine, branch and revision; and by time only where there is no revision, since each
   sample of one may have a time of its own. */
static struct trial_groups group_into_runs(const struct record *record)
{
    struct trial_groups groups = {0};
    SCOPED(name_table) keys = {0};
    VECTOR_EACH (trial, &record->trials) {
        struct labels own = labels_of(trial, &(struct labels){0});
        OWNED char *key =
            format_text("%s\n%s\n%s", own.machine ? own.machine : "", own.branch ? own.branch : "",
                        own.revision ? own.revision : note_or_empty(trial, "time"));
        size_t index = name_table_intern(&keys, key);
        struct trial_group *group =
            index == groups.count ? vector_push(&groups) : &groups.items[index];
        *vector_push(group) = trial;
    }
    return groups;
}

/* Rounds and order count from 1 again, so that a row is the same run when its file has grown
   at either end. */
static bool copy_group(const struct record *record, const struct trial_group *group,
                       struct record *part, struct error *error)
{
    const struct trial *first = group->items[0];
    part->design = record->design;
    provenance_copy(&part->provenance, &record->provenance);
    if (*note_or_empty(first, "revision"))
        replace_text(&part->provenance.subjects[SIDE_CANDIDATE].revision,
                     note_or_empty(first, "revision"));
    if (*note_or_empty(first, "time"))
        replace_text(&part->provenance.started_at, note_or_empty(first, "time"));
    OWNED uint32_t *rounds = allocate(group->count * SIDE_COUNT, sizeof *rounds);
    VECTOR_EACH (trial, group) {
        struct trial *copy = record_copy_trial(part, record, *trial, error);
        if (!copy)
            return false;
        copy->round = ++rounds[copy->cell * SIDE_COUNT + copy->side];
        copy->order = part->trials.count;
    }
    return true;
}

static bool store_parts(struct intake *intake, const struct record *record,
                        const struct trial_groups *groups, const char *name, struct error *error)
{
    const struct labels *labels = &intake->labels;
    bool ok =
        groups->count == 1 || (!labels->revision && !labels->time) ||
        fail(error, "%s holds %zu runs, so --revision and --time don't apply", name, groups->count);
    VECTOR_EACH (group, groups) {
        SCOPED(record) part = {0};
        struct labels own = labels_of(group->items[0], labels);
        ok = ok && copy_group(record, group, &part, error) &&
             store(intake, &part, NULL, &own, error);
    }
    return ok;
}

static bool store_runs(struct intake *intake, const struct record *record, const char *text,
                       const char *name, struct error *error)
{
    if (!has_labels_in_notes(record))
        return store(intake, record, text, &intake->labels, error);
    OWNED struct trial_groups groups = group_into_runs(record);
    struct labels labels = labels_of(record->trials.items, &intake->labels);
    bool ok = text && groups.count == 1 ? store(intake, record, text, &labels, error)
                                        : store_parts(intake, record, &groups, name, error);
    VECTOR_EACH (group, &groups)
        vector_free(group);
    return ok;
}

static bool check_times(const struct record *record, const char *name, struct error *error)
{
    time_t when;
    VECTOR_EACH (trial, &record->trials)
        if (*note_or_empty(trial, "time") &&
            !timestamp_parse(note_or_empty(trial, "time"), &when, error))
            return fail_within(error, "%s", name);
    const char *started = record->provenance.started_at;
    return !started || timestamp_parse(started, &when, error) || fail_within(error, "%s", name);
}

/* Leaves in `text` the bytes of a file that is a record as it stands, to be kept as they are. */
static bool read_record(const char *path, const char *format, struct record *record,
                        struct buffer *text, struct error *error)
{
    const char *name = file_display_name(path);
    if (!text_equals(path, "-") && is_directory(path))
        return input_read_record(path, format, record, error);
    if (!file_read(path, MOST_FILE_BYTES, text, error))
        return false;
    if (!format && record_parse(buffer_text(text), text->length, name, record, error))
        return true;
    record_free(record);
    bool ok = input_parse_record(buffer_text(text), text->length, name, format, record, error);
    buffer_free(text);
    for (size_t i = 0; ok && i < record->warnings.count; i++)
        print_warning("%s: %s", name, record->warnings.items[i]);
    return ok;
}

/* In a folder, the record of a job that was stopped before its first trial must not keep all
   the others out for good. */
static bool add_record(struct intake *intake, const char *path, bool may_be_empty,
                       struct error *error)
{
    const char *name = file_display_name(path);
    SCOPED(record) record = {0};
    SCOPED(buffer) text = {0};
    return read_record(path, intake->format, &record, &text, error) &&
           (record.trials.count || may_be_empty || fail(error, "%s has no trials", name)) &&
           check_times(&record, name, error) && store_runs(intake, &record, text.data, name, error);
}

static bool is_one_result(const char *folder)
{
    for (const struct format *const *format = formats; *format; format++)
        if ((*format)->detect_folder && (*format)->detect_folder(folder))
            return true;
    return false;
}

/* Breadth first, and in natural order within a folder. */
static bool find_records(const char *root, struct text_list *found, struct error *error)
{
    SCOPED(text_list) folders = {0};
    SCOPED(text_list) others = {0};
    text_list_add(&folders, root);
    bool ok = true;
    for (size_t next = 0; ok && next < folders.count; next++) {
        SCOPED(text_list) names = {0};
        ok = directory_list(folders.items[next], &names, error);
        VECTOR_EACH (name, &names) {
            OWNED char *path = format_text("%s/%s", folders.items[next], *name);
            struct stat status;
            bool visible = **name != '.' && lstat(path, &status) == 0;
            if (visible &&
                (is_directory(path) ? is_one_result(path) : text_ends_with(path, ".json")))
                text_list_add(found, path);
            else if (visible && S_ISDIR(status.st_mode))
                text_list_add(&folders, path);
            else if (visible)
                text_list_add(&others, path);
        }
    }
    if (ok && found->count && others.count)
        print_warning("left out %zu file%s whose name does not end in .json, such as %s; name "
                      "those to add them",
                      others.count, plural(others.count), others.items[0]);
    return ok && (found->count || fail(error, "%s holds no .json file and no run directory", root));
}

bool history_add(struct intake *intake, const char *const *paths, size_t count, struct error *error)
{
    time_t when;
    if (intake->labels.time && !timestamp_parse(intake->labels.time, &when, error))
        return fail_within(error, "--time");
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        SCOPED(text_list) found = {0};
        bool is_one =
            text_equals(paths[i], "-") || !is_directory(paths[i]) || is_one_result(paths[i]);
        ok = is_one ? add_record(intake, paths[i], false, error)
                    : find_records(paths[i], &found, error);
        VECTOR_EACH (record, &found)
            ok = ok && add_record(intake, *record, true, error);
    }
    ok = ok && database_do(&intake->database, NULL, error, "COMMIT", "");
    database_close(&intake->database);
    return ok || (intake->tally.added && fail_within(error, "nothing was added"));
}
