/* `tare serve`: the Prometheus exporter. */
#include "commands/command.h"
#include "live/source.h"
#include "serve/http/listener.h"
#include "serve/server.h"

/* Unlike any usual scrape interval, so that a connection is not closed just as it is reused. */
enum { DEFAULT_IDLE_SECONDS = 20, MOST_IDLE_SECONDS = 86400 };
enum { DEFAULT_PUSH_SECONDS = 15, MOST_PUSH_SECONDS = 240 };

struct serve_options {
    const char *listen;
    struct flag_duration idle_timeout;
    struct page_options pages;
    struct text_list buckets;
    struct push_settings push;
    struct flag_duration push_interval;
};

static const struct flag flags[] = {
    {"listen", "HOST:PORT", FLAG_TEXT, offsetof(struct serve_options, listen),
     .help = "where to listen (default " DEFAULT_LISTEN_ADDRESS ")"},
    {"per-process", NULL, FLAG_SWITCH, offsetof(struct serve_options, pages.per_process),
     .help = "keep processes apart, under a pid label"},
    {"idle-timeout", "T", FLAG_DURATION, offsetof(struct serve_options, idle_timeout),
     .help = "drop a client that stalls this long (default 20s)"},
    {"native-gauge-histograms", NULL, FLAG_SWITCH,
     offsetof(struct serve_options, pages.native_gauge_histograms),
     .help = "give gauge histograms OpenMetrics' own type"},
    {"buckets", "[NAME=]B,...", FLAG_LIST, offsetof(struct serve_options, buckets),
     .help = "classic bounds, as in 'commit_*=5ms,25ms,1s'"},
    {"remote-write", "URL", FLAG_TEXT, offsetof(struct serve_options, push.receiver.url),
     .help = "also push to this Prometheus remote write receiver"},
    {"push-interval", "T", FLAG_DURATION, offsetof(struct serve_options, push_interval),
     .help = "how often to push (default 15s)"},
    {"push-label", "NAME=VALUE", FLAG_LIST, offsetof(struct serve_options, push.labels),
     .help = "label what is pushed; job and instance are preset"},
    {"push-token-file", "FILE", FLAG_TEXT, offsetof(struct serve_options, push.receiver.token_file),
     .help = "send the bearer token that this file holds"},
    {"push-ca-file", "FILE", FLAG_TEXT, offsetof(struct serve_options, push.receiver.ca_file),
     .help = "trust these certificates in place of the system's", .rare = true},
    {"push-native-histograms", NULL, FLAG_SWITCH, offsetof(struct serve_options, push.native),
     .help = "push native histograms as well as classic ones", .rare = true},
    {0},
};

static bool check_push(const struct push_settings *push, const struct arguments *arguments,
                       struct error *error)
{
    VECTOR_EACH (flag, &arguments->flags)
        if (!push->receiver.url && text_starts_with(*flag, "push-"))
            return fail(error, "--%.*s needs --remote-write URL", (int)strcspn(*flag, "="), *flag);
    return (push->interval_seconds >= 1 && push->interval_seconds <= MOST_PUSH_SECONDS) ||
           fail(error, "--push-interval must be from 1s to 4m, since Prometheus takes a series "
                       "for ended after 5m");
}

static enum exit_code run_serve(const void *given, const struct arguments *arguments,
                                struct error *error)
{
    const struct serve_options *options = given;
    OWNED char *folder = segment_folder();
    struct server_settings settings = {
        .folder = folder,
        .address = options->listen ? options->listen : DEFAULT_LISTEN_ADDRESS,
        .idle_seconds =
            options->idle_timeout.given ? options->idle_timeout.seconds : DEFAULT_IDLE_SECONDS,
        .pages = options->pages,
        .push = options->push,
    };
    settings.push.interval_seconds =
        options->push_interval.given ? options->push_interval.seconds : DEFAULT_PUSH_SECONDS;
    bool done;
    if (arguments->count > 0)
        done = fail(error,
                    "serve takes no argument such as \"%s\"; "
                    "give the address with --listen, and the folder with TARE_DIR",
                    arguments->words[0]);
    else if (settings.idle_seconds < 1 || settings.idle_seconds > MOST_IDLE_SECONDS)
        done = fail(error, "--idle-timeout must be from 1s to 1d");
    else
        done = check_push(&settings.push, arguments, error) &&
               bucket_choices_parse(&settings.pages.buckets, &options->buckets, error) &&
               server_run(&settings, error);
    bucket_choices_free(&settings.pages.buckets);
    return done ? EXIT_PASS : EXIT_ERROR;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "export instrumented processes to Prometheus",
    .usage = "[--listen HOST:PORT] [--per-process] [--remote-write URL]",
    .description =
        "Serves /metrics, /snapshot.json and /healthz for every process in $TARE_DIR, or\n"
        "else in /dev/shm/tare-UID. Processes of one program are merged. One that ends is\n"
        "folded into totals that outlast a restart, and its segment is removed.",
    .example = "tare serve\n"
               "TARE_DIR=/run/tare TARE_GROUP=tare tare serve --listen 0.0.0.0:19464",
    .groups = (const struct flag_group[]){{flags, 0}, {0}},
    .options_size = sizeof(struct serve_options),
    .run = run_serve,
};
