/* An instrumented process that does as it is told: first each argument, then each line of
   its input, which it answers with "ok". It exits at the end of the input. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <tare/tare.h>

struct order {
    char verb[32];
    char name[128];
    char word[128];
    double number;
};

static tare_family *family(tare_kind kind, const char *name, tare_merge merge)
{
    tare_family_options options = {
        .labels = (const char *const[]){"key"}, .label_count = 1, .merge = merge};
    return tare_family_new(kind, name, "Made by a test.", &options);
}

static void add(const char *name, const char *key, uint64_t amount)
{
    tare_counter_add(tare_counter_with(family(TARE_KIND_COUNTER, name, 0), &key, 1), amount);
}

static void add_many(const struct order *order)
{
    for (unsigned i = 0; i < order->number; i++) {
        char key[160];
        snprintf(key, sizeof key, "%s%u", order->word, i);
        add(order->name, key, 1);
    }
}

static void time_many(const struct order *order)
{
    tare_family *timers = family(TARE_KIND_TIMER, order->name, 0);
    for (unsigned i = 0; i < order->number; i++) {
        char key[16];
        snprintf(key, sizeof key, "%04u", i);
        tare_timer_record(tare_timer_with(timers, TARE_LABELS(key)),
                          strtoull(order->word, NULL, 10));
    }
}

static void set_gauge(const struct order *order)
{
    tare_merge merge = !strcmp(order->word, "max")   ? TARE_MERGE_MAX
                       : !strcmp(order->word, "min") ? TARE_MERGE_MIN
                                                     : TARE_MERGE_SUM;
    tare_gauge_set(tare_gauge_with(family(TARE_KIND_GAUGE, order->name, merge), TARE_LABELS("a")),
                   (int64_t)order->number);
}

static void record_with_bound(const struct order *order)
{
    uint64_t bound = strtoull(order->word, NULL, 10);
    tare_family_options options = {.bounds = &bound, .bound_count = 1};
    tare_family *sizes = tare_family_new(TARE_KIND_HISTOGRAM, order->name, NULL, &options);
    tare_histogram_record(tare_histogram_with(sizes, NULL, 0), (uint64_t)order->number);
}

/* The kinds that a program moved from another client has. */
static void use_drop_in_kinds(void)
{
    tare_family_options exact = {TARE_LABELS("job", "program"), .flags = TARE_FAMILY_EXACT_NAME};
    tare_family *jobs = tare_family_new(TARE_KIND_COUNTER, "jobs_done", NULL, &exact);
    tare_counter_add(tare_counter_with(jobs, TARE_LABELS("nightly", "theirs")), 4);
    tare_info_set("build_info", NULL, (const char *[]){"version"}, (const char *[]){"2.1"}, 1);
    tare_counter_add(tare_counter_new("wrapped_total", NULL), UINT64_MAX);
    tare_timer_record_weighted(tare_timer_new("flooded_seconds", NULL), 5, UINT64_MAX);
}

static void record_device_time(const char *name)
{
    tare_receipt receipt = tare_receipt_from_ns(true, true, 1000, 5000);
    tare_device_timer_record(tare_device_timer_new(name), receipt);
    tare_checkpoint_record_receipt(tare_checkpoint_new(name), TARE_OPERATION_CAPTURE, receipt);
}

static void obey(const char *line, char *self)
{
    struct order order = {0};
    sscanf(line, "%31s %127s %127s %lf", order.verb, order.name, order.word, &order.number);
    const char *verb = order.verb;
    const char *key = order.word;
    if (!strcmp(verb, "add"))
        add(order.name, key, (uint64_t)order.number);
    else if (!strcmp(verb, "add-many"))
        add_many(&order);
    else if (!strcmp(verb, "add-fraction"))
        tare_double_counter_add(tare_double_counter_new(order.name, NULL), strtod(key, NULL));
    else if (!strcmp(verb, "remove"))
        tare_family_remove(family(TARE_KIND_COUNTER, order.name, 0), &key, 1);
    else if (!strcmp(verb, "remove-all"))
        tare_family_retain(family(TARE_KIND_COUNTER, order.name, 0), NULL, 0);
    else if (!strcmp(verb, "gauge"))
        set_gauge(&order);
    else if (!strcmp(verb, "time"))
        tare_timer_record_weighted(tare_timer_new(order.name, NULL), strtoull(key, NULL, 10),
                                   (uint64_t)order.number);
    else if (!strcmp(verb, "real"))
        tare_double_histogram_record(tare_double_histogram_new(order.name, NULL, NULL, 0),
                                     strtod(key, NULL));
    else if (!strcmp(verb, "add-bare"))
        tare_counter_add(tare_counter_new(order.name, NULL), strtoull(key, NULL, 10));
    else if (!strcmp(verb, "add-empty"))
        add(order.name, "", strtoull(key, NULL, 10));
    else if (!strcmp(verb, "drop-in"))
        use_drop_in_kinds();
    else if (!strcmp(verb, "bounded"))
        record_with_bound(&order);
    else if (!strcmp(verb, "begin"))
        tare_in_flight_begin(tare_in_flight_new(order.name, NULL, (uint64_t[]){1, 3600}, 2));
    else if (!strcmp(verb, "device"))
        record_device_time(order.name);
    else if (!strcmp(verb, "burn"))
        while (clock() < strtod(order.name, NULL) * CLOCKS_PER_SEC)
            ;
    else if (!strcmp(verb, "exec"))
        execl(self, self, "add execs_total a 1", "ok", (char *)NULL);
    else if (!strcmp(verb, "reserve"))
        tare_segment_reserve((size_t)strtoull(order.name, NULL, 10));
    else if (!strcmp(verb, "close-all"))
        closefrom(STDERR_FILENO + 1);
    else if (!strcmp(verb, "time-many"))
        time_many(&order);
    else if (!strcmp(verb, "ok"))
        dprintf(STDOUT_FILENO, "ok\n");
    else if (!strcmp(verb, "die"))
        raise(SIGKILL);
    else
        abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        obey(argv[i], argv[0]);
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        obey(line, argv[0]);
        obey("ok", argv[0]);
    }
    return 0;
}
