/* One more run, unmeasured, under perf. */
#include "runner/profile/profile.h"

#include <unistd.h>

#include "process/command_line.h"
#include "runner/profile/folded.h"
#include "util/file.h"

struct profiler {
    char *perf;
    char *data, *log; /* scratch files */
    struct folded_profile profile;
};

bool profile_check(const char *folder, struct error *error)
{
    OWNED char *path = format_text("%s/run.folded", folder);
    bool ok = (*folder || fail(error, "the folder has no name")) && directory_make(folder, error) &&
              file_check_writable(path, error);
    return ok || fail_within(error, "--profile");
}

static void add_words(struct text_list *list, const char *const *words)
{
    for (; *words; words++)
        text_list_add(list, *words);
}
#define ADD_WORDS(list, ...) add_words(list, (const char *const[]){__VA_ARGS__, NULL})

/* The clock is the one that stages log. The rate is prime, so that it keeps step with no timer. */
static enum step record_samples(const struct profiler *profiler, struct launcher *launcher,
                                struct job job, struct job_run *run, struct error *error)
{
    SCOPED(text_list) words = {0};
    ADD_WORDS(&words, "perf", "record", "--quiet", "--no-buildid-cache", "--no-buildid", "-g",
              "--freq=997", "--clockid=CLOCK_MONOTONIC", "--output", profiler->data, "--");
    if (job.program)
        VECTOR_EACH (word, job.arguments)
            text_list_add(&words, *word);
    else
        ADD_WORDS(&words, "/bin/sh", "-c", job.command);
    SCOPED(text_pairs) environment = {0};
    text_pairs_set_all(&environment, job.environment);
    text_pairs_set(&environment, "TARE_STAGE_LOG", profiler->log);
    job.kind = LAUNCH_CONTAINED;
    job.program = profiler->perf;
    job.arguments = &words;
    job.environment = &environment;
    return job_run(launcher, job, run, error);
}

static enum step fold_samples(struct profiler *profiler, struct launcher *launcher,
                              const char *stage, FILE *log, struct error *error)
{
    int file = open_scratch_file(error);
    if (file < 0)
        return STEP_ERROR;
    FILE *samples = must_have(fdopen(file, "r"));
    SCOPED(text_list) words = {0};
    ADD_WORDS(&words, "perf", "script", "--fields=comm,pid,time,ip,sym", "--ns", "--input",
              profiler->data);
    /* perf would otherwise ask the servers named there for symbols. */
    SCOPED(text_pairs) environment = {0};
    text_pairs_set(&environment, "DEBUGINFOD_URLS", NULL);
    struct job job = {.kind = LAUNCH_CONTAINED,
                      .program = profiler->perf,
                      .arguments = &words,
                      .environment = &environment};
    SCOPED(job_run) run = {.output.log = file};
    enum step step = job_run(launcher, job, &run, error);
    /* perf refuses a file with no samples, which a very short command leaves. */
    if (step == STEP_FAILED && strstr(buffer_text(&run.errors.text), "has no samples"))
        step = STEP_DONE;
    if (step == STEP_DONE && fseek(samples, 0, SEEK_SET) == 0)
        folded_add(&profiler->profile, samples, log, stage);
    fclose(samples);
    return step;
}

static enum step run_under_perf(void *context, struct lane *lane, struct job job, const char *stage,
                                struct job_run *run, struct error *error)
{
    struct profiler *profiler = context;
    FILE *log = fopen(profiler->log, "w+e");
    if (!log) {
        error_set_errno(error, "can't write %s", profiler->log);
        return STEP_ERROR;
    }
    enum step step = record_samples(profiler, &lane->workload_launcher, job, run, error);
    if (step == STEP_DONE)
        step = fold_samples(profiler, &lane->probe_launcher, stage, log, error);
    fclose(log);
    unlink(profiler->data);
    return step;
}

/* A stage's name has no dot, so one can stand for the slash of a nested stage. */
static bool save_stage(struct record *record, const char *folder, const char *stage,
                       const struct folded_stacks *stacks, struct error *error)
{
    OWNED char *path = *stage ? format_text("%s/stage.%s.folded", folder, stage)
                              : format_text("%s/run.folded", folder);
    for (char *at = path + strlen(folder) + 1; (at = strchr(at, '/'));)
        *at = '.';
    OWNED char *key = *stage ? format_text("profile.%s", stage) : copy_text("profile_run");
    SCOPED(buffer) text = {0};
    folded_write(stacks, &text);
    bool saved = file_write(path, &text, error);
    if (saved)
        text_pairs_set(&record->settings, key, path);
    return saved;
}

static bool run_and_save(struct profiler *profiler, const struct prepared_run *run,
                         struct lane *lane, struct record *record, struct error *error)
{
    const struct folded_profile *profile = &profiler->profile;
    const char *folder = run->request->profile_folder;
    struct trial_order order = {.slot.side = SIDE_CANDIDATE,
                                .wrapper = &(struct wrapper){profiler, run_under_perf}};
    struct trial_outcome outcome;
    enum step step = trial_run(run, lane, &order, &outcome, error);
    trial_outcome_free(&outcome);
    if (step == STEP_INTERRUPTED)
        return fail(error, "interrupted");
    if (step != STEP_DONE)
        return fail_within(error, "the run under perf failed");
    for (size_t i = 0; i < profile->stacks.count; i++)
        if (!save_stage(record, folder, profile->stages.entries.items[i].name,
                        &profile->stacks.items[i], error))
            return false;
    text_pairs_set(&record->settings, "profile_dir", folder);
    return true;
}

void profile_take(const struct prepared_run *run, struct lane *lane, struct record *record)
{
    if (!run->request->profile_folder)
        return;
    VECTOR_EACH (trial, &record->trials)
        if (trial->failure)
            return;
    struct error error;
    OWNED char *perf = command_find_program("perf", NULL, NULL, &error);
    OWNED char *data = format_text("%s/perf.data", lane->files);
    OWNED char *log = format_text("%s/stages.log", lane->files);
    struct profiler profiler = {.perf = perf, .data = data, .log = log};
    if (!perf)
        record_warn(record, "no profile was taken: perf is not installed");
    else if (!run_and_save(&profiler, run, lane, record, &error))
        record_warn(record, "no profile was taken: %s", error.message);
    folded_free(&profiler.profile);
}
