/* The user's commands that are not measured. */
#include "runner/lane/hook.h"

#include "os/interrupt.h"

enum { HOUR = 3600 };
/* CI systems follow SIGTERM with SIGKILL after about ten. */
enum { INTERRUPTED_SECONDS = 5 };

/* The default limits are there to end a hang, so they lie far above what a sound hook takes. */
static const struct {
    const char *name; /* starts a failure's reason, unless the caller says more */
    double default_seconds;
    bool tidies;           /* so it gets a few seconds even after an interrupt */
    bool timeout_is_fatal; /* since stopping it also ends what other cells' setups left running */
} hooks[] = {
    [HOOK_BUILD] = {NULL, .default_seconds = 24 * HOUR},
    [HOOK_LISTING] = {NULL, .default_seconds = 2 * HOUR},
    [HOOK_SETUP] = {"setup", .default_seconds = 24 * HOUR, .timeout_is_fatal = true},
    [HOOK_PREPARE] = {"prepare", .default_seconds = 2 * HOUR},
    [HOOK_CONCLUDE] = {"conclude", .default_seconds = 2 * HOUR, .tidies = true},
    [HOOK_CLEANUP] = {"cleanup", .default_seconds = 2 * HOUR, .tidies = true},
    [HOOK_TEARDOWN] = {"teardown", .default_seconds = 24 * HOUR, .tidies = true},
};

double hook_time_limit(enum hook hook, const struct setting *setting)
{
    return setting->hook_seconds > 0 ? setting->hook_seconds : hooks[hook].default_seconds;
}

enum step hook_run(struct launcher *launcher, enum hook hook, const char *command,
                   const struct setting *setting, struct error *error)
{
    if (!command)
        return STEP_DONE;
    bool winds_up = hooks[hook].tidies && interrupted();
    struct job job = {.kind = LAUNCH_LASTING,
                      .folder = setting->folder,
                      .command = command,
                      .environment = &setting->environment};
    struct job_run run = {.timeout_seconds =
                              winds_up ? INTERRUPTED_SECONDS : hook_time_limit(hook, setting),
                          .timeout_source = winds_up ? NULL : HOOK_LIMIT_SOURCE,
                          .care = hooks[hook].tidies   ? SCRIPT_UNWATCHED
                                  : hook == HOOK_BUILD ? SCRIPT_STRICT
                                                       : SCRIPT_SETS_UP,
                          .output.echo = setting->echo_output,
                          .errors.echo = setting->echo_errors};
    interrupt_set_aside(winds_up);
    enum step step = job_run(launcher, job, &run, error);
    interrupt_set_aside(false);
    job_run_free(&run);
    if (step == STEP_FAILED && hooks[hook].name)
        error_prefix(error, "%s", hooks[hook].name);
    return step == STEP_FAILED && run.timed_out && hooks[hook].timeout_is_fatal ? STEP_ERROR : step;
}
