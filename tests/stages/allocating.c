/* Allocates and syncs in known amounts, without libtare. stdio would allocate, so it has none. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MB = 1000000 };

static void *kept[1000];
static char *self;

static void require(int holds)
{
    if (!holds)
        _exit(9);
}

static void wait_for(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void thousand(void)
{
    for (size_t i = 0; i < 1000; i++)
        kept[i] = malloc(1001);
    int file = open("synced", O_RDWR | O_CREAT, 0600);
    for (size_t i = 0; i < 7; i++)
        require(fsync(file) == 0);
}

static void killed(void)
{
    thousand();
    raise(SIGKILL);
}

/* 10 allocations of 1,023 bytes in all, and 4 syncs; what fails or only frees is neither. */
static void family(void)
{
    volatile size_t huge = SIZE_MAX / 2;
    kept[0] = malloc(1);
    kept[1] = calloc(2, 1);
    kept[2] = realloc(NULL, 4);
    kept[2] = realloc(kept[2], 8);
    kept[2] = reallocarray(kept[2], 4, 4);
    kept[3] = aligned_alloc(32, 32);
    kept[4] = memalign(64, 64);
    require(posix_memalign(&kept[5], 64, 128) == 0 && (uintptr_t)kept[5] % 64 == 0);
    kept[6] = valloc(256);
    kept[7] = pvalloc(512);
    require(!malloc(huge) && errno == ENOMEM && !calloc(huge, 4) && !realloc(kept[0], huge));
    require(posix_memalign(&kept[8], 3, 8) == EINVAL);
    require(!realloc(kept[0], 0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    errno = EDOM;
    for (size_t i = 1; i < 9; i++)
        free(kept[i]);
    require(errno == EDOM);
    int file = open("synced", O_RDWR | O_CREAT, 0600);
    require(ftruncate(file, 4096) == 0 && fdatasync(file) == 0);
    require(msync(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0), 4096, MS_SYNC) == 0);
    require(sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE) == 0);
    require(fsync(-1) == -1 && errno == EBADF);
}

static void thirty(void)
{
    kept[0] = malloc((size_t)30 * MB);
}

static void tree(void)
{
    free(malloc((size_t)10 * MB));
    pid_t child = fork();
    if (child == 0) {
        kept[0] = malloc((size_t)20 * MB);
        _exit(0);
    }
    wait_for(child);
    child = fork();
    if (child == 0) {
        execl("/no/such/program", "no", NULL);
        execl(self, self, "thirty", NULL);
        _exit(9);
    }
    wait_for(child);
}

static void spawn(void)
{
    char *arguments[] = {self, "thirty", NULL};
    pid_t child;
    require(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, environ) == ENOENT);
    require(posix_spawnp(&child, self, NULL, NULL, arguments, environ) == 0);
    wait_for(child);
    if ((child = fork()) == 0)
        _exit(execle(self, self, "thirty", NULL, environ));
    wait_for(child);
    execlp(self, self, "thirty", NULL);
    _exit(9);
}

/* With no descriptor to spare, the child can't make its segment. */
static void starved(void)
{
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    pid_t child = fork();
    if (child == 0) {
        thirty();
        _exit(0);
    }
    wait_for(child);
}

static void dismissed(void)
{
    for (size_t i = 0; i < 30; i++) {
        int status;
        pid_t child = fork();
        if (child == 0)
            _exit(pause());
        require(child > 0 && kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child &&
                WTERMSIG(status) == SIGTERM);
    }
}

static void *hand_over(void *slot)
{
    for (size_t i = 0; i < 100; i++)
        free(malloc(100));
    *(void **)slot = malloc(50000);
    return NULL;
}

/* 500 threads, 4 at a time, each of which leaves 50,000 bytes for the first to free. */
static void threads(void)
{
    for (size_t round = 0; round < 125; round++) {
        pthread_t started[4];
        for (size_t i = 0; i < 4; i++)
            require(pthread_create(&started[i], NULL, hand_over, &kept[i]) == 0);
        for (size_t i = 0; i < 4; i++)
            pthread_join(started[i], NULL);
        for (size_t i = 0; i < 4; i++)
            free(kept[i]);
    }
}

/* A thread of someone else's with SIGTERM open would die of it, and the process too. */
static void await_signal(void)
{
    sigset_t wanted;
    int got;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    thousand();
    kill(getpid(), SIGTERM);
    require(sigwait(&wanted, &got) == 0 && got == SIGTERM);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"thousand", thousand},  {"killed", killed},   {"starved", starved},
                 {"family", family},      {"thirty", thirty},   {"tree", tree},
                 {"spawn", spawn},        {"threads", threads}, {"sigwait", await_signal},
                 {"dismissed", dismissed}};
    self = argv[0];
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof modes[0]; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
