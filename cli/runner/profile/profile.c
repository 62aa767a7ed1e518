/* One more run, unmeasured, under the sampler. */
#include "runner/profile/profile.h"

#include "runner/profile/folded.h"
#include "runner/profile/sampled.h"
#include "util/file.h"

struct profiler {
    struct sampled sampled;
    struct folded_profile profile;
};

bool profile_check(const char *folder, struct error *error)
{
    OWNED char *path = format_text("%s/run.folded", folder);
    bool ok = (*folder || fail(error, "the folder has no name")) && directory_make(folder, error) &&
              file_check_writable(path, error);
    return ok || fail_within(error, "--profile");
}

static char *fold_stack(struct recording *recording, uint32_t stack)
{
    OWNED struct frames frames = {0};
    struct buffer text = {0};
    recording_frames(recording, stack, &frames);
    for (size_t i = frames.count; i-- > 0;)
        folded_append_frame(&text, frames.items[i].name);
    buffer_truncate(&text, text.length - 1);
    return buffer_take(&text);
}

static void fold_samples(struct profiler *profiler, const char *stage, FILE *log)
{
    struct recording *recording = &profiler->sampled.recording;
    SCOPED(text_list) stacks = {0};
    OWNED struct timed_samples samples = {0};
    for (uint32_t i = 0; i < recording->stacks.count; i++)
        *vector_push(&stacks) = fold_stack(recording, i);
    VECTOR_EACH (seen, &recording->sightings)
        if (seen->activity == ACTIVITY_RUNNING && seen->weight_ns && seen->stack < stacks.count)
            *vector_push(&samples) = (struct timed_sample){
                (uint64_t)seen->pid, seen->at_ns, seen->weight_ns, stacks.items[seen->stack]};
    folded_add(&profiler->profile, &samples, log, stage);
}

static enum step run_sampled(void *context, struct lane *lane, struct job job, const char *stage,
                             struct job_run *run, struct error *error)
{
    struct profiler *profiler = context;
    OWNED char *path = format_text("%s/stages.log", lane->files);
    FILE *log = fopen(path, "w+e");
    if (!log) {
        error_set_errno(error, "can't write %s", path);
        return STEP_ERROR;
    }
    SCOPED(text_pairs) environment = {0};
    text_pairs_set_all(&environment, job.environment);
    text_pairs_set(&environment, "TARE_STAGE_LOG", path);
    job.environment = &environment;
    recording_begin(&profiler->sampled.recording);
    enum step step = sampled_run(&profiler->sampled, lane, job, stage, run, error);
    fold_samples(profiler, stage, log);
    fclose(log);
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
                                .wrapper = &(struct wrapper){profiler, run_sampled}};
    struct trial_outcome outcome;
    enum step step = trial_run(run, lane, &order, &outcome, error);
    trial_outcome_free(&outcome);
    if (step == STEP_INTERRUPTED)
        return fail(error, "interrupted");
    if (step != STEP_DONE)
        return step == STEP_FAILED && fail_within(error, "the run failed under the profiler");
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
    struct profiler profiler = {0};
    if (!run_and_save(&profiler, run, lane, record, &error))
        record_warn(record, "no profile was taken: %s", error.message);
    folded_free(&profiler.profile);
    recording_free(&profiler.sampled.recording);
}
