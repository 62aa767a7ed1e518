/* The sampler's thread, which is the tracer: it answers every stop, and looks at all the threads
   about once a millisecond. When it ends, the kernel lets them go. */
#include "os/sampler/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/process_tree.h"
#include "os/sampler/processor.h"
#include "os/sampler/traced_thread.h"
#include "os/seconds.h"
#include "util/file.h"

enum {
    TICK_NS = 1000000,
    PERF_PERIOD_NS = 499000, /* so that it keeps step with no timer */
    MOST_REST_NS = 10 * TICK_NS,
    MOST_RINGS = 64,
    PARTING_NS = 100000000,
};
#define TICK_SIGNAL (SIGRTMIN + 1)

struct sampler {
    const pid_t *launchers; /* until it has started */
    size_t launcher_count;
    struct sample_sink sink;
    pthread_t tracer;
    sem_t started;
    int start_error;
    atomic_bool must_stop;

    pid_t launcher;
    timer_t timer;
    uint64_t due_ns;
    size_t stops, stops_in_calls;
    bool shares_cpu;
    VECTOR(struct traced_thread) threads;
    struct traced_processes processes;
    uint32_t threads_seen;
    size_t rings;
    bool lacks_perf, used_perf;
    bool saw_event; /* since the last tick, a thread began or ended */
};

static struct traced_process *find_process(struct sampler *sampler, pid_t pid)
{
    VECTOR_EACH (process, &sampler->processes)
        if ((*process)->pid == pid)
            return *process;
    struct traced_process *process = allocate(1, sizeof *process);
    struct tree_process facts;
    process->pid = pid;
    process->is_launcher =
        pid == sampler->launcher ||
        (tree_process_read(pid, &facts) && facts.parent == sampler->launcher && facts.only_forked);
    traced_process_renew(process);
    return *vector_push(&sampler->processes) = process;
}

static struct traced_thread *find_thread(const struct sampler *sampler, pid_t id)
{
    VECTOR_EACH (thread, &sampler->threads)
        if (thread->id == id)
            return thread;
    return NULL;
}

static struct traced_thread *add_thread(struct sampler *sampler, pid_t id)
{
    char status[512];
    pid_t pid =
        proc_read(id, "status", status, sizeof status) ? (pid_t)proc_field(status, "Tgid:") : id;
    struct traced_thread *thread = vector_push(&sampler->threads);
    *thread = (struct traced_thread){
        .id = id, .number = sampler->threads_seen++, .process = find_process(sampler, pid)};
    thread->process->threads++;
    traced_thread_begin(thread);
    return thread;
}

static void remove_thread(struct sampler *sampler, struct traced_thread *thread)
{
    struct traced_process *process = thread->process;
    sampler->rings -= thread->ring != NULL;
    perf_ring_close(thread->ring);
    *thread = sampler->threads.items[--sampler->threads.count];
    if (--process->threads)
        return;
    VECTOR_EACH (each, &sampler->processes)
        if (*each == process)
            *each = sampler->processes.items[--sampler->processes.count];
    traced_process_forget(process);
    free(process);
}

static bool seize(struct sampler *sampler, pid_t id)
{
    if (ptrace(PTRACE_SEIZE, id, 0,
               PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                   PTRACE_O_TRACEEXIT) != 0)
        return false;
    (void)add_thread(sampler, id);
    return true;
}

/* A thread that can't be had has just ended, is followed already, or is another user's. */
static void seize_tree(struct sampler *sampler, pid_t launcher)
{
    OWNED struct process_tree tree = {0};
    struct error ignored;
    (void)process_tree_list(launcher, &tree);
    VECTOR_EACH (process, &tree) {
        SCOPED(text_list) ids = {0};
        (void)directory_list(phrase("/proc/%d/task", process->pid).text, &ids, &ignored);
        VECTOR_EACH (id, &ids)
            (void)seize(sampler, (pid_t)strtol(*id, NULL, 10));
    }
}

/* Whichever thread called exec now has the process's own id, and the others are gone. */
static void follow_exec(struct sampler *sampler, pid_t pid)
{
    for (size_t i = sampler->threads.count; i-- > 0;) {
        struct traced_thread *thread = &sampler->threads.items[i];
        if (thread->process->pid != pid)
            continue;
        traced_thread_drain(thread, &sampler->sink);
        remove_thread(sampler, thread);
    }
    (void)add_thread(sampler, pid);
}

/* The timer's signal ends a wait for stops. It repeats, in case it came just before the wait. */
static void set_timer(const struct sampler *sampler)
{
    struct itimerspec times = {
        {0, TICK_NS},
        {(time_t)(sampler->due_ns / 1000000000), (long)(sampler->due_ns % 1000000000)}};
    (void)timer_settime(sampler->timer, TIMER_ABSTIME, &times, NULL);
}

/* From another CPU a stop takes microseconds to arrive, and any system call in that time ends in it
   first. A thread that makes many would seem to do nothing else. So once stops are often found in
   calls, the sampler sleeps on the thread's own CPU, where its timer catches the thread as it is.
 */
static void note_stop(struct sampler *sampler, const struct traced_thread *thread)
{
    if (sampler->shares_cpu)
        return;
    sampler->stops++;
    sampler->stops_in_calls += traced_thread_is_in_call(thread);
    sampler->shares_cpu =
        sampler->stops_in_calls >= 3 && sampler->stops_in_calls * 5 > sampler->stops;
}

static void answer(struct sampler *sampler, pid_t id, int status)
{
    struct traced_thread *thread = find_thread(sampler, id);
    if (!WIFSTOPPED(status)) {
        if (thread)
            remove_thread(sampler, thread);
        return;
    }
    int event = status >> 16;
    int number = WSTOPSIG(status);
    sampler->saw_event |= !thread || (event && event != PTRACE_EVENT_STOP);
    bool is_sample =
        thread && thread->asked_ns && !thread->asked_in_wait && event == PTRACE_EVENT_STOP;
    if (is_sample)
        note_stop(sampler, thread);
    if (event == PTRACE_EVENT_EXEC) {
        follow_exec(sampler, id);
    } else if (!thread) {
        (void)add_thread(sampler, id);
    } else {
        thread->has_ended = event == PTRACE_EVENT_EXIT;
        if (thread->has_ended)
            traced_thread_drain(thread, &sampler->sink);
        traced_thread_stopped(thread, &sampler->sink, thread->has_ended);
    }
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        (void)ptrace(PTRACE_LISTEN, id, 0, 0); /* job control stopped it */
    else
        (void)ptrace(PTRACE_CONT, id, 0, event ? 0 : number);
    if (is_sample && sampler->shares_cpu) {
        traced_thread_join_cpu(thread);
        set_timer(sampler);
    }
}

static void sample_running(struct sampler *sampler, struct traced_thread *thread)
{
    if (!thread->ring && !thread->has_run && !sampler->lacks_perf && sampler->rings < MOST_RINGS) {
        thread->ring = perf_ring_open(thread->id, PERF_PERIOD_NS);
        sampler->lacks_perf = !thread->ring && errno != ESRCH;
        sampler->used_perf |= thread->ring != NULL;
        sampler->rings += thread->ring != NULL;
    }
    if (!thread->ring)
        traced_thread_ask(thread);
}

static void tick(struct sampler *sampler, uint64_t elapsed_ns)
{
    VECTOR_EACH (process, &sampler->processes)
        (*process)->mappings_are_fresh = false;
    size_t running = 0;
    /* Between a fork and the child's first look, or during an exit, work goes on unseen. */
    bool is_busy = sampler->saw_event;
    sampler->saw_event = false;
    VECTOR_EACH (thread, &sampler->threads) {
        is_busy |= thread->has_ended &&
                   (thread->id != thread->process->pid || thread->process->threads == 1);
        if (thread->has_ended || thread->process->is_launcher)
            continue;
        traced_thread_drain(thread, &sampler->sink);
        thread->was_running = traced_thread_look(thread, &sampler->sink, elapsed_ns);
        running += thread->was_running;
    }
    sampler->sink.end_tick(sampler->sink.context, &sampler->processes, running ? running : is_busy,
                           elapsed_ns);
}

static bool answer_next(struct sampler *sampler, int options)
{
    int status;
    pid_t id = waitpid(-1, &status, __WALL | __WNOTHREAD | options);
    if (id > 0)
        answer(sampler, id, status);
    else if (id < 0 && errno == ECHILD)
        sleep_milliseconds(1);
    return id > 0;
}

static uint64_t own_cpu_ns(void)
{
    struct timespec used = {0};
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* Answers stops for about that long. The time is random, so that it keeps step with nothing in the
   program. */
static void serve(struct sampler *sampler, uint64_t mean_ns)
{
    uint64_t now_ns = monotonic_ns();
    sampler->due_ns = now_ns + mean_ns / 2 + hash_bytes(&now_ns, sizeof now_ns, 0) % mean_ns;
    set_timer(sampler);
    while (!sampler->must_stop && monotonic_ns() < sampler->due_ns)
        (void)answer_next(sampler, 0);
    for (size_t left = sampler->threads.count; left && answer_next(sampler, WNOHANG);)
        left--;
}

static void follow(struct sampler *sampler)
{
    for (uint64_t last_ns = monotonic_ns(); !sampler->must_stop; serve(sampler, TICK_NS)) {
        uint64_t now_ns = monotonic_ns();
        uint64_t cost_ns = own_cpu_ns();
        tick(sampler, now_ns - last_ns);
        cost_ns = own_cpu_ns() - cost_ns;
        last_ns = now_ns;
        /* During a long tick threads run into stops, where their time did not go. The rest also
           keeps the sampler from taking a whole CPU. */
        bool rests = cost_ns > TICK_NS / 4;
        if (rests)
            serve(sampler, cost_ns < MOST_REST_NS ? cost_ns : MOST_REST_NS);
        VECTOR_EACH (thread, &sampler->threads)
            if (thread->was_running && !thread->has_ended && (!rests || traced_thread_runs(thread)))
                sample_running(sampler, thread);
    }
}

/* A stop that was asked for is seen through, since it may have cut a system call short. */
static void let_go(struct sampler *sampler)
{
    uint64_t deadline_ns = monotonic_ns() + PARTING_NS;
    for (bool is_owed = true; is_owed && monotonic_ns() < deadline_ns;) {
        is_owed = false;
        VECTOR_EACH (thread, &sampler->threads)
            is_owed |= thread->asked_ns != 0;
        is_owed |= answer_next(sampler, is_owed ? 0 : WNOHANG);
    }
    while (sampler->threads.count) {
        traced_thread_drain(sampler->threads.items, &sampler->sink);
        remove_thread(sampler, sampler->threads.items);
    }
}

/* Since Linux 6.12 a thread that asks for short turns gets a CPU as soon as it wakes. */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {
        .size = sizeof attributes, .nice = getpriority(PRIO_PROCESS, 0), .runtime_ns = 100000};
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void do_nothing(int number)
{
    (void)number;
}

static void *trace(void *context)
{
    struct sampler *sampler = context;
    ask_for_short_turns();
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, TICK_SIGNAL);
    (void)pthread_sigmask(SIG_SETMASK, &others, NULL);
    (void)sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL};
    event._sigev_un._tid = gettid();
    bool has_timer = timer_create(CLOCK_MONOTONIC, &event, &sampler->timer) == 0;
    bool ok = has_timer && seize(sampler, sampler->launcher);
    sampler->start_error = ok ? 0 : errno;
    for (size_t i = 1; ok && i < sampler->launcher_count; i++)
        seize_tree(sampler, sampler->launchers[i]);
    (void)sem_post(&sampler->started);
    if (ok) {
        follow(sampler);
        let_go(sampler);
    }
    if (has_timer)
        (void)timer_delete(sampler->timer);
    return NULL;
}

/* The kernel lets go of a thread's tracees a moment after it can be joined. */
static void await_release(pid_t launcher)
{
    char status[512];
    for (int i = 0; i < 1000 && proc_read(launcher, "status", status, sizeof status) &&
                    proc_field(status, "TracerPid:");
         i++)
        sleep_milliseconds(1);
}

struct sampler *sampler_start(const pid_t *launchers, size_t count, struct sample_sink sink,
                              struct error *error)
{
    if (!perf_register_mask) {
        error_set(error, "stacks can be sampled on x86-64 and arm64 alone");
        return NULL;
    }
    struct sampler *sampler = allocate(1, sizeof *sampler);
    *sampler = (struct sampler){
        .launchers = launchers, .launcher_count = count, .sink = sink, .launcher = launchers[0]};
    if (sem_init(&sampler->started, 0, 0) != 0 ||
        pthread_create(&sampler->tracer, NULL, trace, sampler) != 0)
        out_of_memory();
    while (sem_wait(&sampler->started) != 0)
        continue;
    if (!sampler->start_error)
        return sampler;
    error_set(error,
              "ptrace was refused (%s); a seccomp filter, kernel.yama.ptrace_scope above 1 or a "
              "debugger on tare itself can forbid it",
              strerror(sampler->start_error));
    (void)sampler_stop(sampler);
    return NULL;
}

const char *sampler_stop(struct sampler *sampler)
{
    sampler->must_stop = true;
    (void)pthread_join(sampler->tracer, NULL);
    if (!sampler->start_error)
        await_release(sampler->launcher);
    const char *method = sampler->used_perf ? "perf_event" : "ptrace";
    (void)sem_destroy(&sampler->started);
    vector_free(&sampler->threads);
    vector_free(&sampler->processes);
    free(sampler);
    return method;
}
