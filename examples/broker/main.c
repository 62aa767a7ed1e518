/* A workload for gating a NATS server; gate.yaml is its contract. It needs no libtare: its
   last line is a JSON object of numbers, and each of them becomes a metric. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "load.h"

enum { MOST_RECORDS = 1000000000, MOST_RECORD_BYTES = 1 << 20 };

struct options {
    uint64_t port;
    bool ping;
    struct load load;
};

static bool read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return end > text && !*end && *number >= least && *number <= most;
}

static bool read_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"port", required_argument, NULL, 'p'},    {"ping", no_argument, NULL, 'i'},
        {"records", required_argument, NULL, 'n'}, {"bytes", required_argument, NULL, 'b'},
        {"rate", required_argument, NULL, 'r'},    {0},
    };
    struct load *load = &options->load;
    bool ok = true;
    for (int option; ok && (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'p')
            ok = read_number(optarg, 1, UINT16_MAX, &options->port);
        else if (option == 'n')
            ok = read_number(optarg, 1, MOST_RECORDS, &load->records);
        else if (option == 'b')
            ok = read_number(optarg, sizeof(struct stamp), MOST_RECORD_BYTES, &load->record_bytes);
        else if (option == 'r')
            ok = read_number(optarg, 0, MOST_RECORDS, &load->rate);
        else
            ok = options->ping = option == 'i';
    }
    return ok && optind == argc && options->port;
}

static natsStatus connect_to(uint64_t port, natsConnection **connection)
{
    char url[48];
    (void)snprintf(url, sizeof url, "nats://127.0.0.1:%" PRIu64, port);
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status == NATS_OK)
        status = natsOptions_SetURL(options, url);
    if (status == NATS_OK)
        status = natsOptions_SetAllowReconnect(options, false);
    if (status == NATS_OK)
        status = natsConnection_Connect(connection, options);
    natsOptions_Destroy(options);
    return status;
}

static int compare_latencies(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Nearest rank. With no record consumed there is no latency, so none is printed. */
static void print_latencies(const struct outcome *outcome)
{
    static const int percents[] = {50, 95, 99};
    qsort(outcome->latencies_ns, outcome->consumed, sizeof(uint64_t), compare_latencies);
    for (size_t i = 0; outcome->consumed && i < sizeof percents / sizeof *percents; i++) {
        size_t rank = (size_t)ceil((double)outcome->consumed * percents[i] / 100);
        printf(", \"latency_ms_p%d\": %.6f", percents[i],
               (double)outcome->latencies_ns[rank - 1] / 1e6);
    }
}

static natsStatus run_and_report(natsConnection *connection, const struct load *load)
{
    struct outcome outcome = {.latencies_ns = calloc(load->records, sizeof(uint64_t))};
    natsStatus status =
        outcome.latencies_ns ? load_run(connection, load, &outcome) : NATS_NO_MEMORY;
    if (status == NATS_OK) {
        double rate = (double)outcome.consumed / outcome.seconds;
        printf("{\"sent\": %" PRIu64 ", \"consumed\": %" PRIu64 ", \"duplicates\": %" PRIu64
               ", \"errors\": %" PRIu64 ", \"seconds\": %.6f, \"records_per_second\": %.1f"
               ", \"mib_per_second\": %.3f",
               outcome.sent, outcome.consumed, outcome.duplicates, outcome.errors, outcome.seconds,
               rate, rate * (double)load->record_bytes / (1 << 20));
        print_latencies(&outcome);
        puts("}");
    }
    free(outcome.latencies_ns);
    return status;
}

int main(int argc, char **argv)
{
    struct options options = {.load = {.records = 100000, .record_bytes = 100}};
    if (!read_options(argc, argv, &options)) {
        (void)fputs("usage: broker --port PORT [--ping] [--records N] [--bytes 16..1048576] "
                    "[--rate PER_SECOND]\n",
                    stderr);
        return 2;
    }
    natsConnection *connection = NULL;
    natsStatus status = connect_to(options.port, &connection);
    if (status == NATS_OK && !options.ping)
        status = run_and_report(connection, &options.load);
    if (status != NATS_OK)
        (void)fprintf(stderr, "broker: %s\n", natsStatus_GetText(status));
    natsConnection_Destroy(connection);
    /* No nats_Close: it races with the thread that is freeing the last acknowledgement. */
    return status == NATS_OK && fflush(stdout) == 0 ? 0 : 1;
}
