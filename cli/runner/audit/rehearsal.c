/* One unmeasured trial, with the lane's launchers exchanged for watched ones. */
#include "runner/audit/rehearsal.h"

#include <pthread.h>

#include "os/file_watch.h"
#include "runner/trial/trial.h"

struct rehearsal {
    pthread_mutex_t lock; /* services go on while the workload's end is noted */
    struct footprint *footprint;
    const struct lane *lane;
    struct name_table programs;
    bool is_over;
};

/* With the lock held. */
static struct ending *ending_of(struct rehearsal *rehearsal, const char *program)
{
    struct used_file *file = rehearsal->is_over || text_ends_with(program, "/tare-launcher")
                                 ? NULL
                                 : footprint_add(rehearsal->footprint, program, true);
    return file ? &file->ending : NULL;
}

static void note_exit(void *context, const char *program, int status)
{
    struct rehearsal *rehearsal = context;
    pthread_mutex_lock(&rehearsal->lock);
    struct ending *ending = ending_of(rehearsal, program);
    if (ending && status)
        ending->failure = status;
    else if (ending)
        ending->has_succeeded = true;
    pthread_mutex_unlock(&rehearsal->lock);
}

static void note_use(void *context, const char *path, enum file_use use, const char *program)
{
    struct rehearsal *rehearsal = context;
    if (text_ends_with(program, "/tare-launcher") && use != USE_EXECUTE)
        return;
    pthread_mutex_lock(&rehearsal->lock);
    struct ending *ending = use == USE_EXECUTE ? ending_of(rehearsal, program) : NULL;
    if (ending)
        ending->starts_others = true;
    struct used_file *file = NULL;
    /* An interpreter that a #! line names shows only here. */
    size_t known = rehearsal->programs.entries.count;
    if (!rehearsal->is_over && !text_ends_with(program, "/tare-launcher") &&
        name_table_intern(&rehearsal->programs, program) == known &&
        (file = footprint_add(rehearsal->footprint, program, true)))
        file->is_seen = true;
    if (!rehearsal->is_over && !path_within(path, rehearsal->lane->segments) &&
        !strstr(path, "/libtare-heap.so") &&
        (file = footprint_add(rehearsal->footprint, path, use == USE_EXECUTE))) {
        file->is_seen = true;
        file->is_written |= use == USE_WRITE && !strstr(path, "/__pycache__/");
        if (!file->user)
            file->user = copy_text(program);
    }
    pthread_mutex_unlock(&rehearsal->lock);
}

/* The files are read before `conclude` can remove them. */
static enum step run_and_settle(void *context, struct lane *lane, struct job job, const char *stage,
                                struct job_run *run, struct error *error)
{
    (void)stage;
    struct rehearsal *rehearsal = context;
    run->output.echo = run->errors.echo = 0;
    enum step step = job_run(&lane->workload_launcher, job, run, error);
    pthread_mutex_lock(&rehearsal->lock);
    rehearsal->is_over = true;
    footprint_settle(rehearsal->footprint);
    pthread_mutex_unlock(&rehearsal->lock);
    return step;
}

enum step rehearse(const struct prepared_run *run, struct lane *lane, const struct slot *slot,
                   struct footprint *footprint, struct error *error)
{
    OWNED struct launchers launchers = {0};
    *vector_push(&launchers) = &lane->workload_launcher;
    VECTOR_EACH (launcher, &lane->service_launchers)
        *vector_push(&launchers) = launcher;
    /* A launcher removes its scratch folders when it is closed, so these get one of their own. */
    SCOPED(text_list) scratch = {0};
    *vector_push(&scratch) = format_text("%s/rehearsal", lane->files);
    if (!scratch_renew(scratch.items[0], error))
        return STEP_ERROR;
    OWNED struct launcher *usual = allocate(launchers.count, sizeof *usual);
    for (size_t i = 0; i < launchers.count; i++) {
        usual[i] = *launchers.items[i];
        *launchers.items[i] = (struct launcher){.scratch = &scratch, .cpus = usual[i].cpus};
    }
    struct rehearsal rehearsal = {PTHREAD_MUTEX_INITIALIZER, footprint, .lane = lane};
    struct file_watch *watch = file_watch_open(&launchers, note_use, note_exit, &rehearsal);
    enum step step = STEP_FAILED;
    if (watch) {
        SCOPED(trial_outcome) outcome = {0};
        struct wrapper wrapper = {&rehearsal, run_and_settle};
        step = trial_run(run, lane, &(struct trial_order){*slot, .wrapper = &wrapper}, &outcome,
                         error);
    }
    for (size_t i = 0; i < launchers.count; i++) {
        launcher_close(launchers.items[i]);
        *launchers.items[i] = usual[i];
    }
    file_watch_close(watch);
    name_table_free(&rehearsal.programs);
    footprint->is_observed = step == STEP_DONE;
    VECTOR_EACH (file, &footprint->files)
        if (footprint->is_observed && !file->is_seen)
            file->role = FILE_DATA;
    if (!rehearsal.is_over)
        footprint_settle(footprint);
    return step == STEP_FAILED ? STEP_DONE : step;
}
