/* A framework times many calls by the clock, which runs on during the other side's turns. Its
   output tells when it did so, and the launcher's timeline how much of that stretch was the
   process's own. The share over the whole process would not do: setup, calibration and each
   sub-benchmark have shares of their own. */
#include "runner/trial/framework_times.h"

#include <math.h>

/* Fewer turns than fit in this are stretched by chance, and not by the mean share. */
static const double least_seconds = 0.003;

/* In seconds since the command's start. */
struct stretch {
    double start, end;
    double calls; /* where these are known, they give the start */
};
struct stretches VECTOR_OF(struct stretch);

/* When the output had come as far as the end of `part`. */
static double printed_at(const struct job_run *run, const struct capture *capture, struct span part)
{
    size_t length = (size_t)(part.start - capture->text.data) + part.length;
    size_t low = 0;
    for (size_t high = capture->arrivals.count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (capture->arrivals.items[middle].length < length)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t since_ns = capture->arrivals.items[low].at_ns - run->reply.timeline.started_ns;
    return fmin((double)since_ns, (double)run->reply.wall_ns) / 1e9;
}

static void find_stretches(const struct framework *framework, const struct job_run *run,
                           const struct capture *capture, struct stretches *found)
{
    struct match match;
    const char *end = buffer_text(&capture->text) + capture->text.length;
    for (const char *next = buffer_text(&capture->text);
         capture->arrivals.count && !capture->cut &&
         pattern_find(framework->measuring, (struct span){next, (size_t)(end - next)}, &match);
         next = match.groups[0].start + match.groups[0].length)
        *vector_push(found) = (struct stretch){
            printed_at(run, capture, match.groups[1]), printed_at(run, capture, match.groups[0]),
            match.groups[1].length ? strtod(match.groups[1].start, NULL) : 0};
}

static double value_at(const struct own_timeline *timeline, const float *marks, double seconds)
{
    double place = fmin(seconds * 1e9 / (double)timeline->step_ns, timeline->count - 1);
    size_t before = (size_t)place;
    size_t after = (size_t)ceil(place);
    return marks[before] + (place - (double)before) * (marks[after] - marks[before]);
}

static double share_of(const struct own_timeline *timeline, const float *marks,
                       struct stretch stretch)
{
    return (value_at(timeline, marks, stretch.end) - value_at(timeline, marks, stretch.start)) /
           (stretch.end - stretch.start);
}

/* `running` is the share by the framework's own CPU time, or NaN. That is exact, but leaves out
   other threads and processes. */
static double own_share(const struct launch_reply *reply, struct stretch stretch, double running)
{
    const struct own_timeline *timeline = &reply->timeline;
    double wall_ns = (double)reply->wall_ns;
    double blocked = (double)reply->blocked_ns / wall_ns;
    double cpu = (double)reply->own_ns / wall_ns - blocked;
    if (timeline->count && stretch.end > stretch.start) {
        blocked = share_of(timeline, timeline->blocked_seconds, stretch);
        /* The timeline misses processes that came and went between two looks. */
        if (timeline->cpu_seconds[timeline->count - 1] > 0.8 * cpu * wall_ns / 1e9)
            cpu = share_of(timeline, timeline->cpu_seconds, stretch);
    }
    return blocked + (isfinite(running) && !reply->had_helpers ? running : cpu);
}

static void scale(const struct record *parsed, struct trial *sample,
                  const struct framework *framework, double share)
{
    const char *name = parsed->cells.items[sample->cell].name;
    bool rates_are_own = framework->rates_by_cpu_time && !strstr(name, "/real_time") &&
                         !strstr(name, "/manual_time");
    VECTOR_EACH (value, &sample->values) {
        const char *metric = parsed->metrics.items[value->metric].name;
        if (text_equals(metric, "wall_seconds"))
            trial_set_real(sample, value->metric, value_as_double(value) * share);
        else if (text_ends_with(metric, "_per_second") && !rates_are_own)
            trial_set_real(sample, value->metric, value_as_double(value) / share);
    }
}

void framework_times_correct(struct record *parsed, const struct framework *framework,
                             const struct job_run *run)
{
    OWNED struct stretches stretches = {0};
    find_stretches(framework, run, &run->output, &stretches);
    if (!stretches.count)
        find_stretches(framework, run, &run->errors, &stretches);
    size_t timed = 0;
    VECTOR_EACH (sample, &parsed->trials)
        timed += isnan(trial_get_named(parsed, sample, "wall_seconds")) ? 0 : 1;
    /* From the last, since results that are printed together were measured one before the other. */
    size_t left = timed == stretches.count ? timed : 0;
    double latest = INFINITY;
    for (size_t i = parsed->trials.count; i-- > 0;) {
        struct trial *sample = &parsed->trials.items[i];
        double seconds = trial_get_named(parsed, sample, "wall_seconds");
        double running = trial_get_named(parsed, sample, "cpu_seconds") / seconds;
        struct stretch stretch = {0};
        if (left && !isnan(seconds)) {
            stretch = stretches.items[--left];
            stretch.end = fmin(stretch.end, latest);
            if (stretch.calls > 0)
                stretch.start = fmax(stretch.end - fmax(stretch.calls * seconds, least_seconds), 0);
            latest = stretch.start;
        }
        if (stretch.calls > 0 && stretch.calls * seconds < least_seconds && isnan(running))
            record_warn(parsed,
                        "%s measures for less than 3 ms, too short for its time to be "
                        "corrected well in lockstep; let it measure for longer",
                        parsed->cells.items[sample->cell].name);
        scale(parsed, sample, framework, own_share(&run->reply, stretch, running));
    }
}
