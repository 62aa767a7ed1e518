/* The services of one trial. */
#include "runner/services/services.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/interrupt.h"
#include "os/seconds.h"
#include "rundir/journal.h"

static const double default_ready_seconds = 30;
/* How long a launcher may take to tell of a death that there are signs of. */
static const double death_notice_seconds = 0.25;
enum { MOST_PROBE_BYTES = 256 << 20, SHELL_NOT_FOUND = 127 };

bool services_assign_ports(const struct services *services, struct text_pairs *environment,
                           struct error *error)
{
    const struct contract *contract = services->contract;
    size_t count = contract->services.count;
    bool found = lane_renew_ports(services->lane, count + 1, error);
    for (size_t i = 0; found && i <= count; i++) {
        OWNED char *name = i ? format_text("TARE_PORT_%s", contract->services.items[i - 1].name)
                             : copy_text("TARE_PORT");
        for (char *letter = name; *letter; letter++)
            *letter = isalnum((unsigned char)*letter) ? (char)toupper((unsigned char)*letter) : '_';
        OWNED char *port = format_text("%u", services->lane->ports.items[i]);
        text_pairs_set(environment, name, port);
    }
    /* A sandbox may have no network at all, which only services are sure to need. */
    return found || !count;
}

/* Takes `what` over, and ends the reason with the end of the service's log. */
static enum step blame(const struct service *service, char *what, struct error *error)
{
    SCOPED(buffer) reason = {0};
    SCOPED(buffer) log = {0};
    buffer_printf(&reason, "service %s %s", service->written->name, what);
    if (service->log)
        read_file_end(service->log, &log);
    if (log.length)
        buffer_append_text(&reason, "; its log ends");
    append_last_lines(&reason, buffer_text(&log), log.length);
    error_set(error, "%s", buffer_text(&reason));
    free(what);
    return STEP_FAILED;
}

static enum step blame_death(const struct service *service, const struct launch_reply *reply,
                             const char *when, struct error *error)
{
    struct buffer what = {0};
    buffer_printf(&what, "died %s (", when);
    launch_describe(reply, &what);
    buffer_append_char(&what, ')');
    return blame(service, buffer_take(&what), error);
}

/* Waits up to that long for a service to die, and fails if one has. */
static enum step check_alive(struct services *services, double seconds, const char *when,
                             struct error *error)
{
    OWNED struct pollfd *events = allocate(services->list.count + 1, sizeof *events);
    for (size_t i = 0; i < services->list.count; i++) {
        const struct launcher *launcher = services->list.items[i].launcher;
        events[i] = (struct pollfd){.fd = launcher->busy ? launcher->socket : -1, .events = POLLIN};
    }
    interruptible_poll(events, services->list.count, monotonic_seconds() + seconds);
    enum step step = interrupted() ? STEP_INTERRUPTED : STEP_DONE;
    for (size_t i = 0; i < services->list.count && step == STEP_DONE; i++) {
        struct service *service = &services->list.items[i];
        struct launch_reply reply;
        if (events[i].revents)
            step = launcher_finish(service->launcher, &reply, error)
                       ? blame_death(service, &reply, when, error)
                       : STEP_ERROR;
    }
    return step;
}

static bool launch(struct services *services, struct service *service, struct error *error)
{
    service->segments = format_text("%s/service-%zu", services->lane->memory, services->list.count);
    OWNED char *log_name = format_text("service-%s.log", service->written->name);
    int log = journal_open_log(services->trial_folder, log_name, error);
    if (log < 0)
        return false;
    service->log = log;
    SCOPED(text_pairs) environment = {0};
    text_pairs_set_all(&environment, &service->setting.environment);
    instruments_collect_in(services->heap_library, service->segments, &environment);
    struct job job = {
        .kind = LAUNCH_SERVICE,
        .folder = service->setting.folder,
        .command = service->written->start,
        .environment = &environment,
        .input = open("/dev/null", O_RDONLY | O_CLOEXEC),
        .output = log,
        .errors = log,
    };
    bool ok = (job.input >= 0 || fail_errno(error, "/dev/null")) &&
              scratch_renew(service->segments, error) &&
              (service->launcher->pid || launcher_open(service->launcher, error));
    if (ok)
        service->clock = tree_counter_open(service->launcher->pid, TREE_CPU_NS);
    ok = ok && launcher_start(service->launcher, &job, error);
    if (job.input >= 0)
        close(job.input);
    if (ok)
        *vector_push(&services->alarms) = service->launcher->socket;
    return ok;
}

static double patience(const struct service *service)
{
    double given = service->written->ready_timeout_seconds;
    return given > 0 ? given : default_ready_seconds;
}

/* Runs `ready:`, `snapshot:` or `metrics:`. `output` may be NULL. */
static enum step probe(struct services *services, const struct service *service,
                       const char *command, double seconds, struct buffer *output,
                       struct error *error)
{
    struct job job = {.kind = LAUNCH_CONTAINED,
                      .folder = service->setting.folder,
                      .command = command,
                      .environment = &service->setting.environment};
    SCOPED(job_run) run = {.timeout_seconds = seconds,
                           .care = output ? SCRIPT_STRICT : SCRIPT_UNWATCHED,
                           .output.keep_bytes = output ? MOST_PROBE_BYTES : 0,
                           .alarms = services->alarms.items,
                           .alarm_count = services->alarms.count};
    enum step step = job_run(&services->lane->probe_launcher, job, &run, error);
    services->probe_is_missing =
        WIFEXITED(run.reply.status) && WEXITSTATUS(run.reply.status) == SHELL_NOT_FOUND;
    if (step == STEP_DONE && output && run.output.text.length > MOST_PROBE_BYTES) {
        error_set(error, "it printed more than the limit of %s",
                  format_quantity(MOST_PROBE_BYTES, UNIT_BYTES).text);
        step = STEP_FAILED;
    } else if (output) {
        *output = run.output.text;
        run.output.text = (struct buffer){0};
    }
    return step;
}

static enum step await_ready(struct services *services, const struct service *service,
                             struct error *error)
{
    double started = monotonic_seconds();
    double deadline = started + patience(service);
    for (;;) {
        double left = fmax(deadline - monotonic_seconds(), 1);
        enum step step = probe(services, service, service->written->ready, left, NULL, error);
        if (step != STEP_FAILED)
            return step;
        /* Asking at a tenth of the time so far costs little, and is late by little. */
        double pause = fmin(0.005 + (monotonic_seconds() - started) / 10, 0.5);
        if ((step = check_alive(services, pause, "before it was ready", error)) != STEP_DONE)
            return step;
        if (services->probe_is_missing)
            return blame(service, format_text("can't be awaited (ready: %s)", error->message),
                         error);
        if (monotonic_seconds() >= deadline)
            return blame(service,
                         format_text("was not ready after %s (ready: %s)",
                                     format_quantity(patience(service), UNIT_SECONDS).text,
                                     error->message),
                         error);
    }
}

/* With no `ready:`, the first reading must at least find the service's process. */
static enum step await_process(struct services *services, const struct service *service,
                               struct error *error)
{
    double deadline = monotonic_seconds() + patience(service);
    enum step step = STEP_DONE;
    while (step == STEP_DONE && monotonic_seconds() < deadline) {
        OWNED struct process_tree found = {0};
        if (!process_tree_list(service->launcher->pid, &found) || found.count)
            break;
        step = check_alive(services, 0.001, "during the trial", error);
    }
    return step;
}

static enum step ask_all(struct services *services, enum moment moment, bool for_metrics,
                         struct error *error)
{
    VECTOR_EACH (service, &services->list) {
        struct service_reading *reading = &service->readings[moment];
        const char *command = for_metrics ? service->written->metrics : service->written->snapshot;
        struct buffer *output = for_metrics ? &reading->metrics : &reading->resources;
        enum step step = command
                             ? probe(services, service, command, patience(service), output, error)
                             : STEP_DONE;
        if (step == STEP_FAILED)
            error_prefix(error, "service %s: %s", service->written->name,
                         for_metrics ? "metrics" : "snapshot");
        if (step != STEP_DONE)
            return step;
    }
    return STEP_DONE;
}

static void read_started(struct services *services, enum moment moment)
{
    VECTOR_EACH (service, &services->list) {
        if (!service->launcher->busy)
            continue;
        service_usage_read(service->launcher->pid, &service->readings[moment].usage);
        service_usage_check(&service->readings[moment].usage,
                            moment == AFTER_WORKLOAD ? &service->readings[BEFORE_WORKLOAD].usage
                                                     : NULL,
                            &service->clock);
        instruments_read(service->segments, &service->readings[moment].instruments,
                         services->unread);
        service->has_unread = *services->unread != NULL;
    }
}

enum step services_start(struct services *services, const struct setting *setting,
                         struct error *error)
{
    const struct contract *contract = services->contract;
    enum step step = STEP_DONE;
    for (size_t i = 0; i < contract->services.count && step == STEP_DONE; i++) {
        struct service *service = vector_push(&services->list);
        service->written = &contract->services.items[i];
        service->launcher = &services->lane->service_launchers.items[i];
        service->setting.folder = setting->folder;
        text_pairs_set_all(&service->setting.environment, &service->written->env);
        text_pairs_set_all(&service->setting.environment, &setting->environment);
        if (service->written->start && !launch(services, service, error))
            return STEP_ERROR;
        if (service->written->ready)
            step = await_ready(services, service, error);
        else if (service->written->start)
            step = await_process(services, service, error);
    }
    /* Scraping costs a service CPU time, so it lies outside the resource readings. */
    if (step == STEP_DONE)
        step = ask_all(services, BEFORE_WORKLOAD, true, error);
    if (step == STEP_DONE)
        step = ask_all(services, BEFORE_WORKLOAD, false, error);
    if (step == STEP_DONE)
        read_started(services, BEFORE_WORKLOAD);
    return step;
}

static enum step check_survival(struct services *services, enum step so_far, struct error *error)
{
    bool suspect = so_far == STEP_FAILED;
    VECTOR_EACH (service, &services->list)
        suspect |= service_usage_lost_process(&service->readings[BEFORE_WORKLOAD].usage);
    enum step step =
        check_alive(services, suspect ? death_notice_seconds : 0, "during the trial", error);
    for (size_t i = 0; i < services->list.count && step == STEP_DONE && suspect; i++) {
        const struct service *service = &services->list.items[i];
        struct service_usage now = {0};
        if (service->launcher->busy)
            service_usage_read(service->launcher->pid, &now);
        const char *program =
            service_usage_restarted(&service->readings[BEFORE_WORKLOAD].usage, &now);
        if (program)
            step = blame(service,
                         format_text("restarted during the trial (%s has a new process)", program),
                         error);
        vector_free(&now.processes);
    }
    return step == STEP_DONE ? so_far : step;
}

enum step services_stop(struct services *services, enum step so_far, struct error *error)
{
    enum step step = so_far;
    if (step == STEP_DONE) {
        read_started(services, AFTER_WORKLOAD);
        step = ask_all(services, AFTER_WORKLOAD, false, error);
    }
    if (step == STEP_DONE)
        step = ask_all(services, AFTER_WORKLOAD, true, error);
    if (services->alarms.count && (step == STEP_DONE || step == STEP_FAILED))
        step = check_survival(services, step, error);
    for (size_t i = services->list.count; i-- > 0;) {
        struct service *service = &services->list.items[i];
        struct launch_reply reply = {.stopped = true};
        if (!launcher_stop(service->launcher, &reply, error))
            step = STEP_ERROR;
        else if (step == STEP_DONE && !reply.stopped)
            step = blame_death(service, &reply, "during the trial", error);
        /* Only the launcher has seen the peaks of workers that came and went. */
        uint64_t *peak = &service->readings[AFTER_WORKLOAD].usage.peak_rss_bytes;
        *peak = reply.usage.peak_rss_bytes > *peak ? reply.usage.peak_rss_bytes : *peak;
        service->readings[AFTER_WORKLOAD].usage.context_switches = reply.usage.context_switches;
    }
    return step;
}

void services_free(struct services *services)
{
    VECTOR_EACH (service, &services->list) {
        for (enum moment moment = 0; moment < MOMENT_COUNT; moment++) {
            struct service_reading *reading = &service->readings[moment];
            vector_free(&reading->usage.processes);
            snapshot_free(&reading->instruments);
            buffer_free(&reading->resources);
            buffer_free(&reading->metrics);
        }
        text_pairs_free(&service->setting.environment);
        free(service->segments);
        tree_counter_close(&service->clock);
        if (service->log)
            close(service->log);
    }
    vector_free(&services->list);
    vector_free(&services->alarms);
}
