/* A sample is weighed by the scheduler's own clocks, and not by the time between samples. So
   neither a busy machine nor the sampler's delays are laid to the program. */
#include "os/sampler/traced_thread.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "os/clocks.h"
#include "os/process_tree.h"
#include "os/sampler/processor.h"
#include "util/text.h"

enum {
    /* A thread that has used less since it last stood still is not where its time went. */
    JUST_WOKEN_NS = 50000,
    LONG_QUEUED_NS = 100000,
    NO_CALL = -1,
};

static bool read_file(const struct traced_thread *thread, const char *name, char *text, size_t size)
{
    return proc_read(thread->process->pid, phrase("task/%d/%s", thread->id, name).text, text, size);
}

/* Adds the time up to `until_ns` to what is owed. Without schedstat all of it counts as what the
   thread is doing now. */
static struct thread_times settle(struct traced_thread *thread, uint64_t until_ns, bool waits)
{
    char text[96];
    char *next = text;
    struct thread_times now = {0};
    (void)read_file(thread, "schedstat", text, sizeof text);
    now.cpu_ns = strtoull(next, &next, 10);
    now.queued_ns = strtoull(next, &next, 10);
    now.turns = strtoull(next, &next, 10);
    uint64_t elapsed_ns = until_ns > thread->timed_ns ? until_ns - thread->timed_ns : 0;
    struct thread_times since = {waits ? 0 : elapsed_ns, 0, 1};
    if (now.turns && now.cpu_ns >= thread->times.cpu_ns)
        since = (struct thread_times){now.cpu_ns - thread->times.cpu_ns,
                                      now.queued_ns - thread->times.queued_ns,
                                      now.turns - thread->times.turns};
    thread->owed_cpu_ns += since.cpu_ns;
    /* With a single turn it never waited, and any gap is time that a hypervisor took. */
    if (elapsed_ns > since.cpu_ns + since.queued_ns &&
        (waits || since.turns > 1 || thread->activity != ACTIVITY_RUNNING))
        thread->owed_wait_ns += elapsed_ns - since.cpu_ns - since.queued_ns;
    thread->times = now;
    thread->timed_ns = until_ns;
    return since;
}

void traced_thread_begin(struct traced_thread *thread)
{
    (void)settle(thread, monotonic_ns(), false);
    thread->owed_cpu_ns = thread->owed_wait_ns = 0;
}

static bool give(struct traced_thread *thread, const struct sample_sink *sink,
                 enum activity activity, const struct registers *registers)
{
    uint64_t *owed_ns = activity == ACTIVITY_RUNNING ? &thread->owed_cpu_ns : &thread->owed_wait_ns;
    struct stack_window window;
    if (registers)
        stack_window_open(&window, thread->process, registers->sp);
    struct sample sample = {thread->process, thread->number, activity, thread->timed_ns,
                            *owed_ns,        registers,      &window};
    *owed_ns = 0;
    thread->has_run |= activity == ACTIVITY_RUNNING;
    return sink->take(sink->context, &sample);
}

/* ACTIVITY_RUNNING for a call that says nothing of itself. */
static enum activity activity_in(long call)
{
    switch (call) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return ACTIVITY_SLEEPING;
    case SYS_flock:
    case SYS_fsync:
    case SYS_fdatasync:
        return ACTIVITY_HELD;
#ifdef SYS_vfork
    case SYS_vfork:
#endif
    case SYS_clone:
    case SYS_clone3:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_rt_sigsuspend:
        return ACTIVITY_JOINING;
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_epoll_wait:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_futex:
        return ACTIVITY_WAITING;
    default:
        return ACTIVITY_RUNNING;
    }
}

/* The file has "running", or else the system call, its arguments, and two registers. */
static bool read_call(const struct traced_thread *thread, long *call, struct registers *registers)
{
    char text[256];
    char *next = text;
    if (!read_file(thread, "syscall", text, sizeof text) || text_starts_with(text, "running"))
        return false;
    *call = strtol(next, &next, 10);
    while (*next == ' ') {
        registers->sp = registers->pc;
        registers->pc = strtoull(next + 1, &next, 16);
    }
    return true;
}

/* 'S' for a wait, 'D' for one that no signal ends, 't' for a stop that is yet to be answered. */
static char read_state(const struct traced_thread *thread)
{
    char text[128];
    const char *name_end = read_file(thread, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return name_end && name_end[1] ? name_end[2] : 't';
}

/* A stop would end these early, with only a part of their bytes moved. */
static bool may_be_stopped_in(long call)
{
    static const long calls[] = {SYS_write,    SYS_writev, SYS_sendto,   SYS_sendmsg,
                                 SYS_sendfile, SYS_splice, SYS_recvfrom, SYS_recvmsg};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (call == calls[i])
            return false;
    return true;
}

bool traced_thread_runs(const struct traced_thread *thread)
{
    return !read_call(thread, &(long){0}, &(struct registers){0});
}

bool traced_thread_is_in_call(const struct traced_thread *thread)
{
    long call = NO_CALL;
    return read_call(thread, &call, &(struct registers){0}) && call != NO_CALL;
}

void traced_thread_join_cpu(const struct traced_thread *thread)
{
    enum { FIELDS_FROM_NAME_TO_CPU = 37 };
    char text[1024];
    const char *field = read_file(thread, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_CPU; i++)
        field = strchr(field + 1, ' ');
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    if (field)
        CPU_SET(strtoul(field, NULL, 10), &cpus);
    (void)sched_setaffinity(0, sizeof cpus, &cpus);
}

void traced_thread_ask(struct traced_thread *thread)
{
    if (!thread->asked_ns && ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0)
        thread->asked_ns = monotonic_ns();
}

bool traced_thread_look(struct traced_thread *thread, const struct sample_sink *sink,
                        uint64_t elapsed_ns)
{
    long call = NO_CALL;
    struct registers registers = {0};
    if ((thread->asked_ns && !thread->asked_in_wait) || !read_call(thread, &call, &registers))
        return true;
    struct thread_times since = settle(thread, monotonic_ns(), true);
    if (thread->owed_wait_ns > 8 * elapsed_ns)
        thread->owed_wait_ns = 8 * elapsed_ns;
    bool is_same = registers.pc == thread->wait.pc && registers.sp == thread->wait.sp &&
                   thread->activity != ACTIVITY_RUNNING && (!since.turns || thread->asked_in_wait);
    if (!is_same) {
        char state = read_state(thread);
        if (state == 't')
            return true;
        thread->wait = registers;
        thread->activity = activity_in(call);
        if (thread->activity == ACTIVITY_RUNNING)
            thread->activity = state == 'D' || call == SYS_fcntl ? ACTIVITY_HELD : ACTIVITY_WAITING;
    }
    thread->asked_in_wait &= thread->asked_ns != 0;
    if (!give(thread, sink, thread->activity, is_same ? NULL : &registers) &&
        may_be_stopped_in(call)) {
        traced_thread_ask(thread);
        thread->asked_in_wait = true;
    }
    return false;
}

/* On a busy machine a thread is often caught at the end of a wait, in the queue for a CPU. Gives
   that wait's kind, or else ACTIVITY_RUNNING. */
static enum activity wait_just_ended(const struct traced_thread *thread, struct thread_times since)
{
    long call = NO_CALL;
    struct registers registers = {0};
    if ((since.turns < 2 && thread->activity == ACTIVITY_RUNNING) ||
        since.queued_ns < LONG_QUEUED_NS || !read_call(thread, &call, &registers))
        return ACTIVITY_RUNNING;
    return registers.pc == thread->wait.pc && activity_in(call) == ACTIVITY_RUNNING
               ? ACTIVITY_WAITING
               : activity_in(call);
}

void traced_thread_stopped(struct traced_thread *thread, const struct sample_sink *sink,
                           bool is_ending)
{
    struct registers registers;
    uint64_t asked_ns = thread->asked_ns;
    thread->asked_ns = 0;
    if (!registers_take(thread->id, &registers) || thread->process->is_launcher)
        return;
    struct thread_times since = settle(thread, asked_ns ? asked_ns : thread->timed_ns, false);
    if (is_ending) {
        if (!thread->ring || !thread->has_run)
            (void)give(thread, sink, ACTIVITY_RUNNING, thread->has_run ? NULL : &registers);
    } else if (asked_ns && thread->asked_in_wait && registers.sp == thread->wait.sp) {
        (void)give(thread, sink, thread->activity, &registers);
    } else if (asked_ns && !thread->ring && since.cpu_ns > JUST_WOKEN_NS) {
        thread->activity = wait_just_ended(thread, since);
        thread->asked_in_wait = false;
        (void)give(thread, sink, thread->activity, &registers);
    }
    thread->timed_ns = monotonic_ns();
}

void traced_thread_drain(struct traced_thread *thread, const struct sample_sink *sink)
{
    struct perf_sample taken;
    struct stack_window window;
    while (thread->ring && perf_ring_next(thread->ring, &taken, &window)) {
        thread->has_run = true;
        (void)sink->take(sink->context,
                         &(struct sample){thread->process, thread->number, ACTIVITY_RUNNING,
                                          taken.at_ns, taken.weight_ns, &taken.registers, &window});
    }
}
