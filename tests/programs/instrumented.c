/* Uses libtare as its arguments say, one step after another, for the whole-program tests. */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tare/tare.h>
#include <unistd.h>

static void count(void)
{
    tare_counter_add(tare_counter_new("rows_total", "Rows read."), 3);
}

static tare_family *by_path(tare_kind kind, const char *name)
{
    return tare_family_new(kind, name, "By \"path\",\nor \\ so.",
                           &(tare_family_options){TARE_LABELS("path"), .max_series = SIZE_MAX});
}

static void use_every_instrument(void)
{
    count();
    tare_histogram batches = tare_histogram_new("batch_rows", "Rows in a batch.");
    tare_timer commits = tare_timer_new("commit_seconds", "Time to commit.");
    for (uint64_t value = 3; value <= 7; value += 4) {
        tare_histogram_record(batches, value);
        tare_timer_record(commits, value);
    }
    tare_gauge_histogram_observe(
        tare_gauge_histogram_new("queue_age", "Ages.", (uint64_t[]){10, 30, 60}, 3),
        (uint64_t[]){5, 10, 15, 40, 100}, 5);
    tare_in_flight_begin(tare_in_flight_new("request_age", "Open.", (uint64_t[]){1, 3600}, 2));
    tare_gauge_set(tare_gauge_new("balance", "Signed."), INT64_MIN);
    tare_unsigned_gauge_set(tare_unsigned_gauge_new("held_bytes", "Unsigned."), UINT64_MAX);
    tare_double_counter_add(tare_double_counter_new("energy_joules", NULL), 1234.5);
    tare_double_gauge_set(tare_double_gauge_new("unknown_ratio", "Not a number."), NAN);
    tare_family *peak = tare_family_new(TARE_KIND_DOUBLE_GAUGE, "peak_ratio", "Merges by max.",
                                        &(tare_family_options){.merge = TARE_MERGE_MAX});
    tare_double_gauge_set(tare_double_gauge_with(peak, NULL, 0), 0.1);
    tare_family *flushes = tare_family_new(
        TARE_KIND_TIMER, "flush", "Own bounds.",
        &(tare_family_options){TARE_LABELS("disk"), (uint64_t[]){1500000, 2000000000}, 2});
    tare_timer_record_weighted(tare_timer_with(flushes, TARE_LABELS("a")), 1500000, 4);
    tare_timer_with(flushes, TARE_LABELS("idle"));
    tare_counter_add(tare_counter_with(by_path(TARE_KIND_COUNTER, "hits_total"),
                                       TARE_LABELS("\"q\" \\ \n caf\xc3\xa9 \xff \x1b[2J")),
                     (1ULL << 53) + 1);
}

static void make_many_series(void)
{
    tare_family *family = by_path(TARE_KIND_COUNTER, "many_total");
    for (int i = 0; i < 20000; i++) {
        char path[16];
        snprintf(path, sizeof path, "/%d", i);
        tare_counter_add(tare_counter_with(family, TARE_LABELS(path)), 1);
    }
}

static void use_another_type(void)
{
    tare_gauge_set(tare_gauge_new("rows_total", "Not a counter here."), 9);
}

static void print(tare_format format)
{
    tare_snapshot *snapshot = tare_snapshot_take();
    if (!tare_snapshot_write(snapshot, format, stdout))
        exit(1);
    tare_snapshot_free(snapshot);
}

static void print_json(void)
{
    print(TARE_FORMAT_JSON);
}

static void print_prometheus(void)
{
    print(TARE_FORMAT_PROMETHEUS);
}

static void set_locale(void)
{
    if (!setlocale(LC_ALL, ""))
        exit(1);
}

static void print_decimal(void)
{
    fprintf(stderr, "%.1f\n", 0.5);
}

/* Says so, and goes on when standard input has a line or ends. */
static void wait_for_input(void)
{
    char line[16];
    printf("ready %d\n", (int)getpid());
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        return;
}

static void crash(void)
{
    raise(SIGKILL);
}

static void daemonise(void)
{
    if (fork() != 0)
        exit(0);
    setsid();
    for (int descriptor = 3; descriptor < 256; descriptor++)
        close(descriptor);
    if (chdir("/") != 0)
        exit(1);
}

/* As nginx does to its workers. */
static void become_worker(void)
{
    char *title = program_invocation_name;
    memset(title, 'w', strlen(title));
    clearenv();
}

static void crash_many_children(void)
{
    for (int i = 0; i < 200; i++) {
        if (fork() == 0) {
            count();
            crash();
        }
        wait(NULL);
    }
}

static void count_at_exit(void)
{
    atexit(count);
}

__attribute__((constructor)) static void count_before_main(void)
{
    if (getenv("COUNT_BEFORE_MAIN"))
        count();
}

__attribute__((destructor)) static void count_after_main(void)
{
    if (getenv("COUNT_AFTER_MAIN"))
        count();
}

static const struct step {
    const char *name;
    void (*run)(void);
} steps[] = {
    {"count", count},
    {"everything", use_every_instrument},
    {"many", make_many_series},
    {"other-type", use_another_type},
    {"json", print_json},
    {"prometheus", print_prometheus},
    {"locale", set_locale},
    {"decimal", print_decimal},
    {"wait", wait_for_input},
    {"crash", crash},
    {"daemonise", daemonise},
    {"crash-children", crash_many_children},
    {"at-exit", count_at_exit},
    {"worker", become_worker},
    {NULL, NULL},
};

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "exec") == 0)
            return execvp(words[i + 1], words + i + 1);
        const struct step *step = steps;
        while (step->name && strcmp(step->name, words[i]) != 0)
            step++;
        if (!step->name)
            return 2;
        step->run();
    }
    return 0;
}
