/* The kernel keeps a thread's wait for the CPU, but not a tree's: threads wait at the same time,
   also for each other, and their figures go when they end. So the launcher looks, about every
   millisecond, whether any thread is runnable. It shares their one CPU, so none moves meanwhile. */
#include "os/launcher/own_time.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "os/launcher/turns.h"
#include "os/process_tree.h"

enum { LOOK_NS = 1000000, PIPE_BYTES = 1 << 20, MOST_TRIES = 3 };
enum { STAT_NAME = 2, STAT_THREADS = 20 }; /* fields, numbered as in proc(5) */
enum { HANDOVERS_OF_A_SHELL = 4 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_runnable(struct own_timer *own)
{
    char text[512];
    ssize_t length = pread(own->last_runner, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    const char *field = strrchr(text, ')');
    if (!field || strncmp(field, ") R", 3) != 0)
        return false;
    for (int i = STAT_NAME; field && i < STAT_THREADS; i++)
        field = strchr(field + 1, ' ');
    own->saw_threads |= field && strtol(field, NULL, 10) > 1;
    return true;
}

static void close_file(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

/* 0 if it is gone. */
static uint64_t process_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return pid && clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : 0;
}

static void count_cpu_time(struct own_timer *own)
{
    uint64_t cpu_ns = process_cpu_ns(own->last_process);
    if (cpu_ns > own->last_cpu_ns) {
        own->seen_cpu_ns += cpu_ns - own->last_cpu_ns;
        own->last_cpu_ns = cpu_ns;
    }
}

static void end_spell(struct own_timer *own)
{
    if (own->spell.sum.ran_ns > own->busiest_spell.sum.ran_ns)
        own->busiest_spell = own->spell;
    own->spell = (struct spell){0};
}

/* A process that is new counts from its start. */
static void follow_process(struct own_timer *own, pid_t pid)
{
    if (pid == own->last_process)
        return;
    count_cpu_time(own);
    end_spell(own);
    own->handovers++;
    own->last_process = pid;
    own->last_cpu_ns = pid > own->newest_process ? 0 : process_cpu_ns(pid);
    own->newest_process = pid > own->newest_process ? pid : own->newest_process;
}

static bool has_runner(struct own_timer *own, pid_t pid, bool with_children);

static bool child_has_runner(struct own_timer *own, pid_t pid, pid_t thread)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, thread);
    FILE *file = fopen(path, "re");
    bool found = false;
    for (char word[16]; file && !found && fscanf(file, "%15s", word) == 1;)
        found = has_runner(own, (pid_t)strtol(word, NULL, 10), true);
    if (file)
        (void)fclose(file);
    return found;
}

static bool has_runner(struct own_timer *own, pid_t pid, bool with_children)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *threads = opendir(path);
    bool found = false;
    for (const struct dirent *entry; threads && !found && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread <= 0)
            continue;
        (void)snprintf(path, sizeof path, "%d/stat", thread);
        close_file(&own->last_runner);
        own->last_runner = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
        found = is_runnable(own);
        if (found)
            follow_process(own, pid);
        else if (with_children)
            found = child_has_runner(own, pid, thread);
    }
    if (threads)
        closedir(threads);
    return found;
}

static bool tree_has_runner(struct own_timer *own)
{
    if (access("/proc/thread-self/children", R_OK) == 0)
        return child_has_runner(own, getpid(), getpid());
    struct process_tree tree = {0};
    bool found = !process_tree_list(getpid(), &tree);
    VECTOR_EACH (process, &tree)
        found = found || has_runner(own, process->pid, false);
    vector_free(&tree);
    return found;
}

static long own_switches(void)
{
    struct rusage used = {0};
    (void)getrusage(RUSAGE_SELF, &used);
    return used.ru_nivcsw + used.ru_nvcsw;
}

/* If the launcher lost the CPU in mid-search, the work may have passed to a thread behind it. */
static bool tree_is_blocked(struct own_timer *own)
{
    for (int tries = 1;; tries++) {
        long switches = own_switches();
        if (is_runnable(own) || tree_has_runner(own))
            return false;
        close_file(&own->last_runner);
        if (own_switches() == switches || tries == MOST_TRIES)
            return true;
    }
}

static void halve(struct own_timeline *timeline)
{
    timeline->count /= 2;
    timeline->step_ns *= 2;
    for (size_t i = 0; i < timeline->count; i++) {
        timeline->cpu_seconds[i] = timeline->cpu_seconds[2 * i];
        timeline->blocked_seconds[i] = timeline->blocked_seconds[2 * i];
    }
}

static float between(uint64_t from_ns, uint64_t to_ns, double part)
{
    return (float)(((double)from_ns + part * (double)(to_ns - from_ns)) / 1e9);
}

/* A change between two looks is put half way. */
static void count_since_last_look(struct own_timer *own, bool is_blocked)
{
    struct own_timeline *timeline = &own->timeline;
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    uint64_t blocked_ns =
        own->blocked_ns + (now - own->looked_ns) / 2 * (uint64_t)(own->was_blocked + is_blocked);
    bool is_in_spell = own->spell.sum.ran_ns;
    if (!own->saw_threads && sleep_sum_look(&own->spell.sum, own->last_process, is_blocked, now) &&
        is_in_spell)
        own->spell.sampled_ns += blocked_ns - own->blocked_ns;
    count_cpu_time(own);
    for (uint64_t due; (due = timeline->started_ns + timeline->count * timeline->step_ns) < now;) {
        double part = (double)(due - own->looked_ns) / (double)(now - own->looked_ns);
        timeline->cpu_seconds[timeline->count] =
            between(own->marked_cpu_ns, own->seen_cpu_ns, part);
        timeline->blocked_seconds[timeline->count] = between(own->blocked_ns, blocked_ns, part);
        if (++timeline->count == TIMELINE_MARKS)
            halve(timeline);
    }
    own->marked_cpu_ns = own->seen_cpu_ns;
    own->blocked_ns = blocked_ns;
    own->looked_ns = now;
    own->was_blocked = is_blocked;
}

/* At uneven times, so as not to fall in step with a program's own timer, and seldom enough that a
   large tree costs a tenth of the CPU at most. */
static void plan_look(const struct own_timer *own, uint64_t cost_ns)
{
    uint64_t mean_ns = 10 * cost_ns > LOOK_NS ? 10 * cost_ns : LOOK_NS;
    uint64_t wait_ns = mean_ns / 2 + (own->looked_ns * 0x9e3779b97f4a7c15 >> 32) % mean_ns;
    struct itimerspec due = {
        .it_value = {(time_t)(wait_ns / 1000000000), (long)(wait_ns % 1000000000)}};
    (void)timerfd_settime(own->timer, 0, &due, NULL);
}

int own_timer_begin(struct own_timer *own, int cpu, int output)
{
    *own = (struct own_timer){.timer = -1, .last_runner = -1};
    if (!turns_join(cpu, &own->usual_cpus) ||
        (own->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)) < 0)
        return errno;
    /* A wait for tare to read the output would count as the command's own. */
    (void)fcntl(output, F_SETPIPE_SZ, PIPE_BYTES);
    own->looked_ns = own->timeline.started_ns = read_clock(CLOCK_MONOTONIC);
    own->timeline.step_ns = LOOK_NS / 4;
    plan_look(own, 0);
    return 0;
}

void own_timer_look(struct own_timer *own)
{
    if (own->timer < 0)
        return;
    uint64_t spent_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    count_since_last_look(own, tree_is_blocked(own));
    plan_look(own, read_clock(CLOCK_THREAD_CPUTIME_ID) - spent_ns);
}

/* The command may have waited for processes that outlive it, such as a server that it started. */
static uint64_t survivors_cpu_ns(void)
{
    struct process_tree tree = {0};
    uint64_t tick_ns = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    uint64_t sum = 0;
    (void)process_tree_list(getpid(), &tree);
    VECTOR_EACH (process, &tree) {
        sum += (process->reaped_user_ticks + process->reaped_sys_ticks) * tick_ns;
        sum += process_cpu_ns(process->pid);
    }
    vector_free(&tree);
    return sum;
}

void own_timer_end(struct own_timer *own, const struct tree_usage *reaped, bool any_left,
                   struct launch_reply *reply)
{
    if (own->timer < 0)
        return;
    uint64_t cpu_ns = reaped->user_ns + reaped->sys_ns;
    /* What a process used after the last look can't be read once it is gone. */
    uint64_t unseen_ns = cpu_ns > own->seen_cpu_ns ? cpu_ns - own->seen_cpu_ns : 0;
    uint64_t since_ns = read_clock(CLOCK_MONOTONIC) - own->looked_ns;
    own->seen_cpu_ns += unseen_ns < since_ns ? unseen_ns : since_ns;
    count_since_last_look(own, false);
    reply->had_helpers = own->saw_threads || own->handovers > HANDOVERS_OF_A_SHELL;
    reply->timeline = own->timeline;
    end_spell(own);
    const struct spell *busiest = &own->busiest_spell;
    if (!reply->had_helpers && busiest->sum.ran_ns > cpu_ns / 10 * 9)
        own->blocked_ns += busiest->sum.slept_ns - busiest->sampled_ns;
    reply->blocked_ns = own->blocked_ns;
    reply->own_ns = cpu_ns + own->blocked_ns;
    reply->own_ns += any_left ? survivors_cpu_ns() : 0;
    close_file(&own->timer);
    close_file(&own->last_runner);
    turns_leave(&own->usual_cpus);
}
