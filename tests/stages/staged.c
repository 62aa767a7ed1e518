/* Stages of known cost. Each argument names a piece of work to do. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <time.h>
#include <unistd.h>

#define MB ((size_t)1000000)

static void *kept[1000];

static void require(bool holds)
{
    if (holds)
        return;
    fprintf(stderr, "staged: %s\n", tare_last_error());
    exit(9);
}

static void touch(const char *name, size_t size)
{
    tare_stage stage = tare_stage_begin(name);
    free(memset(malloc(size), 1, size));
    tare_stage_end(stage, 0);
}

static void peaks(void)
{
    touch("large", 400 * MB);
    touch("small", 20 * MB);
}

static void nested(void)
{
    tare_stage outer = tare_stage_begin("outer");
    free(memset(malloc(60 * MB), 1, 60 * MB));
    touch("inner", 40 * MB);
    touch("inner", 10 * MB);
    tare_stage_end(outer, 0);
}

static void hidden(void)
{
    touch("twice", 10 * MB);
    touch("between", 60 * MB);
    touch("twice", 40 * MB);
}

static void mapped(void)
{
    int file = open("mapped", O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    tare_stage stage = tare_stage_begin("mapped");
    const volatile char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    for (size_t i = 0; i < size; i += 4096)
        (void)bytes[i];
    tare_stage_end(stage, 0);
}

/* The inner stage and the snapshot allocate, and none of that may count. */
static void thousand(void)
{
    int file = open("synced", O_RDWR | O_CREAT, 0600);
    require(fsync(file) == 0);
    tare_stage stage = tare_stage_begin("thousand");
    for (size_t i = 0; i < 1000; i++)
        kept[i] = malloc(1001);
    for (size_t i = 0; i < 7; i++)
        require(write(file, kept, 100) == 100 && fsync(file) == 0);
    require(pread(file, kept[0], 300, 0) == 300);
    tare_stage_end(tare_stage_begin("idle"), 0);
    tare_snapshot_free(tare_snapshot_take());
    for (size_t i = 0; i < 600; i++)
        free(kept[i]);
    tare_stage_end(stage, 500);
}

/* One flush has an fsync inside it, and the other none that libtare-heap could see. */
static void pieces(void)
{
    FILE *file = fopen("streamed", "we");
    tare_stage stage = tare_stage_begin("pieces");
    tare_stream_counts counts;
    FILE *stream = tare_counting_stream_open(file, "w", &counts);
    fprintf(stream, "%12345d", 0);
    tare_sync_timing timing = tare_sync_begin();
    require(fflush(stream) == 0 && fsync(fileno(file)) == 0);
    tare_sync_end(timing);
    tare_sync_end(tare_sync_begin());
    require(fclose(stream) == 0 && fclose(file) == 0);
    tare_stage_set_notes(stage, "two \"flushes\"\n");
    tare_stage_end(stage, 0);
}

static uint64_t cpu_ns(clockid_t clock)
{
    struct timespec used;
    clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* Only the sampler's thread can see the peak, and it has once it has run for a while. The
   process's signal must reach the thread that waits for it. */
static void sampled(void)
{
    tare_heap_sampler *sampler = tare_heap_sampler_start(1000000);
    require(sampler != NULL);
    tare_stage stage = tare_stage_begin("sampled");
    kept[0] = malloc(5 * MB);
    kept[1] = malloc(50 * MB);
    uint64_t others_ns = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    while ((int64_t)(cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns(CLOCK_THREAD_CPUTIME_ID) -
                     others_ns) < 1000000)
        usleep(5000);
    free(kept[1]);
    tare_stage_end(stage, 0);
    tare_stage_end(tare_stage_begin("later"), 0);
    sigset_t wanted;
    int got;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGTERM);
    require(sigwait(&wanted, &got) == 0 && tare_heap_sampler_stop(sampler) >= 55 * MB);
}

static void *churn(void *stop)
{
    do {
        tare_stage stage = tare_stage_begin("worker");
        for (size_t i = 0; i < 100; i++)
            free(malloc(1 + i * 1000));
        tare_stage_end(stage, 0);
    } while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED));
    return NULL;
}

static void crowd(void)
{
    pthread_t threads[3];
    bool stop = false;
    for (size_t i = 0; i < 3; i++)
        require(pthread_create(&threads[i], NULL, churn, &stop) == 0);
    for (size_t i = 0; i < 40; i++) {
        int status;
        if (fork() == 0) {
            touch("child", 100);
            _exit(0);
        }
        require(wait(&status) > 0 && status == 0);
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static tare_stage begun_in_fork;

static void begin_in_fork(void)
{
    begun_in_fork = tare_stage_begin("first");
}

/* The process's first stage begins when the fork is under way, as another thread's might. */
static void late(void)
{
    int status;
    pthread_atfork(begin_in_fork, NULL, NULL);
    if (fork() == 0)
        _exit(tare_stage_end(begun_in_fork, 0));
    require(wait(&status) > 0 && status == 0 && tare_stage_end(begun_in_fork, 0));
}

static void crash(void)
{
    tare_stage_end(tare_stage_begin("done"), 1);
    (void)tare_stage_begin("doomed");
    raise(SIGKILL);
}

#define BURN(name)                                                                                 \
    __attribute__((noinline)) static void burn_##name(void)                                        \
    {                                                                                              \
        tare_stage stage = tare_stage_begin(#name);                                                \
        for (uint64_t end = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) + 50000000;                           \
             cpu_ns(CLOCK_PROCESS_CPUTIME_ID) < end;)                                              \
            for (volatile int i = 0; i < 100000; i++)                                              \
                ;                                                                                  \
        tare_stage_end(stage, 0);                                                                  \
    }
BURN(first)
BURN(second)

static void burn(void)
{
    burn_first();
    burn_second();
}

/* A server: a large stage at its start, and a small one for each line in the pipe. */
static void serve(void)
{
    touch("start", 80 * MB);
    touch("request", MB);
    close(open("ready", O_WRONLY | O_CREAT, 0600));
    for (char byte; read(open("requests", O_RDONLY), &byte, 1) == 1;) {
        touch("request", MB);
        int reply = open("replies", O_WRONLY);
        require(write(reply, "\n", 1) == 1);
        close(reply);
    }
}

static void ledger(void)
{
    tare_ledger *ledger = tare_ledger_new(&(tare_provenance){
        .profile = "1k",
        .box = getenv("BOX"),
        .corpus = getenv("CORPUS"),
        .require_measured = getenv("REQUIRE") != NULL,
    });
    require(ledger != NULL);
    thousand();
    FILE *file = fopen("ledger.json", "we");
    require(tare_ledger_write_json(ledger, file) && tare_ledger_write_text(ledger, stdout));
    fclose(file);
    tare_ledger_free(ledger);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"peaks", peaks},     {"crowd", crowd},       {"nested", nested},
                 {"mapped", mapped},   {"thousand", thousand}, {"pieces", pieces},
                 {"sampled", sampled}, {"crash", crash},       {"burn", burn},
                 {"serve", serve},     {"ledger", ledger},     {"hidden", hidden},
                 {"late", late}};
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof modes / sizeof modes[0]; i++)
            if (strcmp(argv[word], modes[i].name) == 0)
                modes[i].run();
    return 0;
}
