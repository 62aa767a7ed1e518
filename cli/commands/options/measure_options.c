/* What the commands that run trials share. */
#include "commands/options/measure_options.h"

#include <unistd.h>

#include "os/interrupt.h"
#include "record/record_json.h"
#include "util/file.h"

#define MEASURE(field) offsetof(struct measure_options, field)
const struct flag measure_flags[] = {
    {"output", "FILE", FLAG_TEXT, MEASURE(output), .help = "save the record of every trial"},
    {"warmup", "N", FLAG_COUNT, MEASURE(warmup), .help = "unmeasured runs of each command first"},
    {"rounds", "N", FLAG_COUNT, MEASURE(rounds),
     .help = "exactly N rounds, for a narrower interval", .rare = true},
    {"min-rounds", "N", FLAG_COUNT, MEASURE(min_rounds), .help = "decide nothing before N rounds",
     .rare = true},
    {"max-rounds", "N", FLAG_COUNT, MEASURE(max_rounds), .help = "stop after N rounds",
     .rare = true},
    {"max-time", "T", FLAG_DURATION, MEASURE(max_time),
     .help = "start no round after T, as in 90s"},
    {"timeout", "T", FLAG_DURATION, MEASURE(timeout), .help = "fail a trial that takes longer",
     .rare = true},
    {"hook-timeout", "T", FLAG_DURATION, MEASURE(hook_timeout),
     .help = "stop a build, setup or other hook that takes longer", .rare = true},
    {"cpus", "LIST", FLAG_TEXT, MEASURE(cpus), .help = "pin trials to these CPUs, as in 2 or 4-7"},
    {"heap", NULL, FLAG_SWITCH, MEASURE(heap), .help = "count allocations and fsyncs"},
    {"tree-rss", NULL, FLAG_SWITCH, MEASURE(tree_rss),
     .help = "sample the memory of all its processes together", .rare = true},
    {"where", NULL, FLAG_SWITCH, MEASURE(where),
     .help = "profile afterwards, to name the functions", .rare = true},
    {"no-where", NULL, FLAG_SWITCH, MEASURE(no_where), .help = "take no profile, even after a Fail",
     .rare = true},
    {"allow-same", NULL, FLAG_SWITCH, MEASURE(allow_same),
     .help = "only warn if both sides run the same file", .rare = true},
    {"box", "LABEL", FLAG_TEXT, MEASURE(labels.box), .help = "what to call this machine",
     .rare = true},
    {"corpus", "FILE", FLAG_TEXT, MEASURE(labels.corpus),
     .help = "the input, a file or folder, to name with its digest", .rare = true},
    {"profile-name", "NAME", FLAG_TEXT, MEASURE(labels.kind),
     .help = "what to call this size or kind of run", .rare = true},
    {"require-measured", NULL, FLAG_SWITCH, MEASURE(labels.require_measured),
     .help = "refuse to start without --box and --corpus", .rare = true},
    {"seed", "N", FLAG_COUNT, MEASURE(seed), .help = "repeat an earlier run's order of trials",
     .rare = true},
    {"show-output", NULL, FLAG_SWITCH, MEASURE(show_output), .help = "show what the commands print",
     .rare = true},
    {0},
};

const struct flag pairing_flags[] = {
    {"lockstep", NULL, FLAG_SWITCH, MEASURE(lockstep),
     .help = "run both sides at once on one CPU, to cancel noise"},
    {"jobs", "N", FLAG_COUNT, MEASURE(jobs), .help = "run N cells side by side, on separate CPUs",
     .rare = true},
    {0},
};

#define HOOK(field) offsetof(struct hook_options, field)
const struct flag hook_flags[] = {
    {"prepare", "CMD", FLAG_LIST, HOOK(prepare), .help = "run before each trial, unmeasured"},
    {"conclude", "CMD", FLAG_LIST, HOOK(conclude), .help = "run after each trial", .rare = true},
    {"setup", "CMD", FLAG_LIST, HOOK(setup), .help = "run before a command's first trial",
     .rare = true},
    {"teardown", "CMD", FLAG_LIST, HOOK(teardown), .help = "run once per command, after all trials",
     .rare = true},
    {"cleanup", "CMD", FLAG_LIST, HOOK(teardown), .help = "the same, by hyperfine's name",
     .rare = true},
    {"input", "FILE", FLAG_TEXT, HOOK(input), .help = "give each trial this as standard input",
     .rare = true},
    {"name", "NAME", FLAG_LIST, HOOK(names), .help = "what to call each command, in order",
     .rare = true},
    {0},
};

bool measure_options_change_contract(const struct measure_options *options)
{
    return options->rounds.given || options->min_rounds.given || options->max_rounds.given ||
           options->warmup.given || options->max_time.given || options->timeout.given ||
           options->hook_timeout.given || options->cpus || options->heap || options->allow_same ||
           options->lockstep;
}

static bool check_rounds(const char *flag, struct flag_count rounds, struct error *error)
{
    return !rounds.given || (rounds.value >= 1 && rounds.value <= MOST_ROUNDS) ||
           fail(error, "--%s must be from 1 to %d", flag, MOST_ROUNDS);
}

/* A limit that is given moves the other one out of its way. */
static bool apply_rounds(const struct measure_options *options, struct round_limits *rounds,
                         struct error *error)
{
    if (options->rounds.given && (options->min_rounds.given || options->max_rounds.given))
        return fail(error, "--rounds sets both --min-rounds and --max-rounds; give it or them");
    if (!check_rounds("rounds", options->rounds, error) ||
        !check_rounds("min-rounds", options->min_rounds, error) ||
        !check_rounds("max-rounds", options->max_rounds, error))
        return false;
    struct flag_count least = options->rounds.given ? options->rounds : options->min_rounds;
    struct flag_count most = options->rounds.given ? options->rounds : options->max_rounds;
    if (least.given && most.given && least.value > most.value)
        return fail(error, "--min-rounds is above --max-rounds");
    rounds->least = least.given ? least.value : rounds->least;
    rounds->most = most.given ? most.value : rounds->most;
    if (rounds->least > rounds->most)
        rounds->least = rounds->most = least.given ? least.value : most.value;
    return true;
}

static bool check_time(const char *flag, struct flag_duration time, struct error *error)
{
    return !time.given || time.seconds > 0 || fail(error, "--%s must be above 0", flag);
}

bool measure_options_apply(const struct measure_options *options, struct contract *contract,
                           struct error *error)
{
    if (!check_time("max-time", options->max_time, error) ||
        !check_time("timeout", options->timeout, error) ||
        !check_time("hook-timeout", options->hook_timeout, error))
        return false;
    if (options->jobs.given && !options->jobs.value)
        return fail(error, "--jobs must be 1 or more");
    if (options->where && options->no_where)
        return fail(error, "give --where or --no-where, but not both");
    if (options->warmup.given)
        contract->warmup = options->warmup.value;
    if (options->max_time.given)
        contract->max_time_seconds = options->max_time.seconds;
    if (options->hook_timeout.given)
        contract->hook_timeout_seconds = options->hook_timeout.seconds;
    contract->heap |= options->heap;
    contract->allow_same |= options->allow_same;
    contract->lockstep |= options->lockstep;
    if (options->cpus)
        replace_text(&contract->cpus, options->cpus);
    if (options->timeout.given)
        VECTOR_EACH (cell, &contract->cells)
            cell->timeout_seconds = options->timeout.seconds;
    return apply_rounds(options, &contract->rounds, error);
}

struct run_request measure_options_request(const struct measure_options *options,
                                           const struct contract *contract, bool json)
{
    struct run_request request = {
        .contract = contract, .has_seed = options->seed.given, .seed = options->seed.value};
    request.labels = options->labels;
    request.jobs = options->jobs.value;
    request.tree_rss = options->tree_rss;
    request.where = options->where      ? WHERE_ALWAYS
                    : options->no_where ? WHERE_NEVER
                                        : WHERE_AFTER_FAIL;
    if (options->show_output) {
        request.echo_output = json ? STDERR_FILENO : STDOUT_FILENO;
        request.echo_errors = STDERR_FILENO;
    }
    return request;
}

static bool check_count(const char *flag, const struct text_list *given, size_t count,
                        struct error *error)
{
    return given->count <= 1 || given->count == count ||
           fail(error, "--%s is given %zu times for %zu command%s; give it once, or once for each",
                flag, given->count, count, plural(count));
}

bool hook_options_check(const struct hook_options *options, size_t count, struct error *error)
{
    if (options->names.count > count)
        return fail(error, "--name is given %zu times for %zu command%s", options->names.count,
                    count, plural(count));
    if (text_equals(options->input, "-"))
        return fail(error, "--input needs a file, since every trial reads it afresh");
    return check_count("setup", &options->setup, count, error) &&
           check_count("prepare", &options->prepare, count, error) &&
           check_count("conclude", &options->conclude, count, error) &&
           check_count("teardown or --cleanup", &options->teardown, count, error);
}

/* An empty hook stands for none, so that one command of several can go without. */
static char *hook_at(const struct text_list *hooks, size_t index)
{
    if (hooks->count > 1 && index == BOTH_SIDES)
        return format_text("case $TARE_SIDE in\nreference)\n%s\n;;\ncandidate)\n%s\n;;\nesac",
                           hooks->items[SIDE_REFERENCE], hooks->items[SIDE_CANDIDATE]);
    const char *hook = hooks->count ? hooks->items[hooks->count > 1 ? index : 0] : "";
    return *hook ? copy_text(hook) : NULL;
}

void hook_options_apply(const struct hook_options *options, size_t index,
                        struct contract_cell *cell)
{
    cell->setup = hook_at(&options->setup, index);
    cell->prepare = hook_at(&options->prepare, index);
    cell->conclude = hook_at(&options->conclude, index);
    cell->teardown = hook_at(&options->teardown, index);
    cell->input = copy_text(options->input);
}

/* Set when --output could not be written. That is told after the results, so that they are not
   lost too. */
static struct error unsaved;

bool measure(const struct measure_options *options, const struct run_request *request,
             struct record *record, struct error *error)
{
    if (text_equals(options->output, "-"))
        return fail(error, "--output needs a file, since standard output has the results");
    if (options->output && !file_check_writable(options->output, error))
        return false;
    bool ran = runner_run(request, record, error);
    if (!options->output || (!ran && !record->trials.count) ||
        (request->earlier && record->trials.count < request->earlier->trials.count))
        return ran;
    /* Trials that were finished before an error are worth keeping too. */
    if (record_save(record, options->output, &unsaved))
        unsaved.message[0] = '\0';
    return ran;
}

enum exit_code measure_conclude(enum exit_code code, struct error *error)
{
    if (unsaved.message[0] && code != EXIT_ERROR) {
        *error = unsaved;
        code = EXIT_ERROR;
    }
    if (interrupted()) {
        print_warning("interrupted; only the trials that had finished count");
        interrupt_pass_on();
    }
    return code;
}
