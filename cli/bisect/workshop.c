/* A search's folder. Its log has a line of JSON for each fact, and only this release reads it. */
#include "bisect/workshop.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/json_writer.h"
#include "os/interrupt.h"
#include "os/remove.h"
#include "runner/lane/lane.h"
#include "runner/prepare/prepared_run.h"
#include "util/file.h"
#include "util/json_reader.h"

static const char *text_in(struct json_object *fact, const char *key)
{
    return json_object_get_string(json_member(fact, key));
}

static double number_in(struct json_object *fact, const char *key)
{
    return json_object_get_double(json_member(fact, key));
}

static struct commit *commit_of(struct workshop *workshop, const char *hash)
{
    size_t number = commits_number(&workshop->commits, hash);
    return workshop->commits.all.items[number];
}

static void add_pair(struct workshop *workshop, struct comparison *comparison, double change)
{
    *vector_push(&comparison->changes) = change;
    workshop->commits.all.items[comparison->older]->has_run = true;
    workshop->commits.all.items[comparison->newer]->has_run = true;
}

static void read_fact(struct workshop *workshop, struct json_object *fact, struct search *search)
{
    struct commits *commits = &workshop->commits;
    if (text_in(fact, "built") && is_directory(text_in(fact, "folder")))
        replace_text(&commit_of(workshop, text_in(fact, "built"))->folder, text_in(fact, "folder"));
    if (text_in(fact, "skipped"))
        replace_text(&commit_of(workshop, text_in(fact, "skipped"))->failure,
                     text_in(fact, "reason"));
    if (text_in(fact, "older"))
        add_pair(workshop,
                 search_comparison(search, commits_number(commits, text_in(fact, "older")),
                                   commits_number(commits, text_in(fact, "newer"))),
                 number_in(fact, "change"));
    if (text_in(fact, "cell") && !workshop->focus.cell)
        workshop->focus = (struct focus){
            copy_text(text_in(fact, "cell")), copy_text(text_in(fact, "metric")),
            copy_text(text_in(fact, "unit")), (enum direction)number_in(fact, "better"),
            number_in(fact, "least_change"),  number_in(fact, "is_logarithmic") != 0,
            number_in(fact, "start"),         (enum statistic)number_in(fact, "statistic"),
            number_in(fact, "is_steady") != 0};
}

/* A line that a kill or a full disk cut short is no JSON, and is passed over. */
static bool read_log(struct workshop *workshop, const char *path, struct search *search,
                     struct error *error)
{
    SCOPED(buffer) log = {0};
    if (!file_read(path, SIZE_MAX / 2, &log, error))
        return false;
    for (char *rest = log.data; rest;) {
        const char *row = strsep(&rest, "\n");
        struct error ignored;
        OWNED_JSON struct json_object *fact = json_parse(row, strlen(row), path, &ignored);
        read_fact(workshop, fact, search);
    }
    return true;
}

static char *check_out(struct workshop *workshop, const char *hash, bool reuse, struct error *error)
{
    OWNED char *path = format_text("%s/%s", workshop->folder, hash);
    if (!reuse)
        directory_remove(path);
    return git_add_worktree(&workshop->worktrees, workshop->commits.folder, hash, path, reuse,
                            error);
}

/* Its name can be guessed, and what is in it gets run. */
static bool make_private_folder(const char *path, struct error *error)
{
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return fail_errno(error, "can't make %s (set TMPDIR to use another folder)", path);
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077)) ||
           fail(error, "%s is not a private folder of yours; set TMPDIR to use another", path);
}

bool workshop_open(struct workshop *workshop, const char *key, bool restart, struct search *search,
                   struct error *error)
{
    OWNED char *folder = format_text("%s/tare-bisect-%u-%.16s", temporary_folder(), geteuid(),
                                     digest_bytes(key, strlen(key)).hex);
    OWNED char *path = format_text("%s/log", folder);
    if (!make_private_folder(folder, error))
        return false;
    workshop->log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (workshop->log >= 0 && flock(workshop->log, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "the same search is still running, in %s", folder);
    if (workshop->log < 0 || (restart && ftruncate(workshop->log, 0) != 0))
        return fail_errno(error, "can't write %s", path);
    workshop->folder = must_have(realpath(folder, NULL));
    SCOPED(text_list) names = {0};
    if (!directory_list(folder, &names, error))
        return false;
    struct error ignored;
    VECTOR_EACH (name, &names)
        if (!text_equals(*name, "log"))
            free(check_out(workshop, *name, true, &ignored));
    return read_log(workshop, path, search, error);
}

/* Each fact starts a line, whatever came before it. */
static struct json_writer begin_fact(struct buffer *out)
{
    struct json_writer json = {.out = out};
    buffer_append_char(out, '\n');
    json_begin_object(&json, NULL);
    return json;
}

static bool end_fact(struct workshop *workshop, struct json_writer *json, struct error *error)
{
    json_end_object(json);
    OWNED char *row = buffer_take(json->out);
    return write_all(workshop->log, row, strlen(row)) ||
           fail_errno(error, "can't write %s/log", workshop->folder);
}

static enum step build_in(char *folder, const struct run_request *request, struct error *error)
{
    struct prepared_run run = {request, request->contract, .sides[SIDE_CANDIDATE].folder = folder};
    struct setting setting = prepared_setting(&run, NULL, SIDE_CANDIDATE);
    struct lane lane = {0};
    enum step step = lane_open(&lane, NULL, 0, error)
                         ? hook_run(&lane.run_launcher, HOOK_BUILD,
                                    run.contract->sides[SIDE_CANDIDATE].build, &setting, error)
                         : STEP_ERROR;
    lane_close(&lane);
    text_pairs_free(&setting.environment);
    if (step == STEP_FAILED)
        error_prefix(error, "its build failed");
    return step;
}

enum step workshop_build(struct workshop *workshop, size_t commit,
                         const struct run_request *request, struct error *error)
{
    struct commit *own = workshop->commits.all.items[commit];
    OWNED char *folder = check_out(workshop, own->hash, false, error);
    enum step step = folder ? build_in(folder, request, error) : STEP_FAILED;
    if (step != STEP_DONE)
        return interrupted() ? STEP_INTERRUPTED : step;
    own->folder = copy_text(folder);
    struct json_writer json = begin_fact(&(struct buffer){0});
    json_write_string(&json, "built", own->hash);
    json_write_string(&json, "folder", folder);
    return end_fact(workshop, &json, error) ? STEP_DONE : STEP_ERROR;
}

bool workshop_keep_focus(struct workshop *workshop, struct error *error)
{
    const struct focus *focus = &workshop->focus;
    struct json_writer json = begin_fact(&(struct buffer){0});
    json_write_string(&json, "cell", focus->cell);
    json_write_string(&json, "metric", focus->metric);
    json_write_string(&json, "unit", focus->unit);
    json_write_u64(&json, "better", focus->better);
    json_write_double(&json, "least_change", focus->least_change);
    json_write_bool(&json, "is_logarithmic", focus->is_logarithmic);
    json_write_double(&json, "start", focus->start);
    json_write_u64(&json, "statistic", focus->statistic);
    json_write_bool(&json, "is_steady", focus->is_steady);
    return end_fact(workshop, &json, error);
}

bool workshop_skip(struct workshop *workshop, size_t commit, const char *reason,
                   struct error *error)
{
    struct commit *own = workshop->commits.all.items[commit];
    replace_text(&own->failure, reason);
    struct json_writer json = begin_fact(&(struct buffer){0});
    json_write_string(&json, "skipped", own->hash);
    json_write_string(&json, "reason", own->failure);
    return end_fact(workshop, &json, error);
}

bool workshop_add_pair(struct workshop *workshop, struct comparison *comparison, double change,
                       struct error *error)
{
    add_pair(workshop, comparison, change);
    struct json_writer json = begin_fact(&(struct buffer){0});
    json_write_string(&json, "older", workshop->commits.all.items[comparison->older]->hash);
    json_write_string(&json, "newer", workshop->commits.all.items[comparison->newer]->hash);
    json_write_double(&json, "change", change);
    return end_fact(workshop, &json, error);
}

void workshop_close(struct workshop *workshop, bool keep)
{
    git_release_worktrees(&workshop->worktrees, keep);
    if (workshop->folder && !keep)
        directory_remove(workshop->folder);
    if (workshop->log > 0)
        close(workshop->log);
    commits_free(&workshop->commits);
    free(workshop->folder);
    free(workshop->focus.cell);
    free(workshop->focus.metric);
    free(workshop->focus.unit);
}
