/* A shared machine's noise: on every CPU, two workers that each rest, compute or sweep memory, for
   a random 10 to 300 ms at a time. All end when standard input does. */
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { WORKERS_PER_CPU = 2, MEMORY_BYTES = 64 << 20, SWEEP_BYTES = 1 << 20 };

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static _Noreturn void work(size_t cpu)
{
    static char memory[MEMORY_BYTES];
    char *volatile swept = memory;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    (void)sched_setaffinity(0, sizeof one, &one);
    srand48(getpid());
    for (size_t at = 0;;) {
        long length_ms = 10 + lrand48() % 290;
        long kind = lrand48() % 4;
        if (kind < 2)
            (void)usleep((useconds_t)length_ms * 1000);
        for (int64_t end = now_ms() + length_ms; kind >= 2 && now_ms() < end;) {
            if (kind == 2)
                memset(swept + (at = (at + SWEEP_BYTES) % MEMORY_BYTES), (int)end, SWEEP_BYTES);
            for (volatile int i = 0; kind == 3 && i < 100000; i++)
                continue;
        }
    }
}

int main(void)
{
    cpu_set_t cpus;
    pid_t parent = getpid();
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        for (int i = 0; i < WORKERS_PER_CPU && CPU_ISSET(cpu, &cpus); i++) {
            pid_t pid = fork();
            if (pid < 0)
                return 1;
            if (pid > 0)
                continue;
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
                return 1;
            work(cpu);
        }
    }
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
    return 0;
}
