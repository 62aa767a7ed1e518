/* Records figures that don't depend on the machine.
     fixed_figures COMMIT_MS   one request whose commit takes that long
     fixed_figures serve DIR   a service: one request to warm up, then one for each line
                               that comes to the pipe DIR/ask, answered on DIR/answer */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tare/tare.h>
#include <unistd.h>

static void request(long commit_ms)
{
    tare_counter_add(tare_counter_new("rows_total", "Rows"), 3);
    tare_gauge_set(tare_gauge_new("queue_depth", "Waiting"), -2);
    tare_histogram_record(tare_histogram_new("batch_rows", "Rows a batch"), 7);
    tare_timer_record(tare_timer_new("commit_seconds", "Commits"), (uint64_t)commit_ms * 1000000);
    tare_timer_record(tare_timer_new("parse_seconds", "Parsing"), 2000000);
    tare_timer_new("idle_seconds", "Never recorded");
    tare_counter_add(tare_counter_new("minor_faults", "A name that tare has too"), 5);
}

static int serve(const char *folder)
{
    request(900);
    if (chdir(folder) != 0 || mkfifo("answer", 0600) != 0 || mkfifo("ask", 0600) != 0)
        return 1;
    FILE *asked = fopen("ask", "r+");
    for (char line[32]; asked && fgets(line, sizeof line, asked);) {
        request(atol(line));
        FILE *answer = fopen("answer", "w");
        if (answer)
            fclose(answer);
    }
    if (asked)
        fclose(asked);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "serve"))
        return serve(argv[2]);
    request(argc > 1 ? atol(argv[1]) : 1);
    return 0;
}
