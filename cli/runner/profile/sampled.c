/* Runs a job while the sampler follows the lane's launchers. */
#include "runner/profile/sampled.h"

#include "os/sampler/sampler.h"

enum step sampled_run(void *context, struct lane *lane, struct job job, const char *stage,
                      struct job_run *run, struct error *error)
{
    (void)stage;
    struct sampled *sampled = context;
    /* LeakSanitizer traces its own process at exit, and fails if it can't. */
    SCOPED(text_pairs) environment = {0};
    text_pairs_set_all(&environment, job.environment);
    const char *own = text_pairs_get(&environment, "LSAN_OPTIONS");
    own = own ? own : getenv("LSAN_OPTIONS");
    OWNED char *options = format_text("%s:detect_leaks=0", own ? own : "");
    text_pairs_set(&environment, "LSAN_OPTIONS", options);
    job.environment = &environment;
    if (run->timeout_seconds <= 0)
        run->timeout_seconds = sampled->timeout_seconds;

    OWNED VECTOR(pid_t) launchers = {0};
    *vector_push(&launchers) = lane->workload_launcher.pid;
    VECTOR_EACH (launcher, &lane->service_launchers)
        if (launcher->busy)
            *vector_push(&launchers) = launcher->pid;
    struct sampler *sampler =
        sampler_start(launchers.items, launchers.count, recording_sink(&sampled->recording), error);
    if (!sampler)
        return STEP_ERROR;
    enum step step = job_run(&lane->workload_launcher, job, run, error);
    sampled->method = sampler_stop(sampler);
    return step;
}
