/* Samples as folded stacks, sorted into stages by their times. */
#include "runner/profile/folded.h"

#include <inttypes.h>

struct interval {
    uint64_t pid, began_ns, ended_ns;
    size_t stage;
};

struct folding {
    struct folded_profile *profile;
    size_t whole, outer;
    VECTOR(struct interval) intervals; /* by their beginnings */
    size_t begun;                      /* how many of them had begun by the latest sample */
    VECTOR(struct interval) open;
    struct name_table staged_pids;
    const struct timed_sample *sample; /* that is being counted */
};

static size_t find_stage(struct folded_profile *profile, const char *name)
{
    size_t index = name_table_intern(&profile->stages, name);
    if (index == profile->stacks.count)
        (void)vector_push(&profile->stacks);
    return index;
}

static int by_beginning(const void *left, const void *right)
{
    const struct interval *a = left;
    const struct interval *b = right;
    return (a->began_ns > b->began_ns) - (a->began_ns < b->began_ns);
}

static void read_interval(struct folding *folding, char *line, const char *outer)
{
    struct interval interval;
    interval.pid = strtoull(line, &line, 10);
    interval.began_ns = strtoull(line, &line, 10);
    interval.ended_ns = strtoull(line, &line, 10);
    line[strcspn(line, "\n")] = '\0';
    if (line[0] != ' ' || !line[1])
        return;
    OWNED char *name = outer ? format_text("%s/%s", outer, line + 1) : copy_text(line + 1);
    interval.stage = find_stage(folding->profile, name);
    if (name_table_add(&folding->staged_pids, (char *)&interval.pid, sizeof interval.pid) ==
        NAME_NOT_FOUND)
        out_of_memory();
    *vector_push(&folding->intervals) = interval;
}

static void count_in(const struct folding *folding, size_t stage)
{
    struct folded_profile *profile = folding->profile;
    struct folded_stacks *stacks = &profile->stacks.items[stage];
    if (stacks->last_sample == profile->sample_count)
        return;
    stacks->last_sample = profile->sample_count;
    size_t index = name_table_intern(&stacks->stacks, folding->sample->stack);
    if (index == stacks->counts.count)
        (void)vector_push(&stacks->counts);
    stacks->counts.items[index] += folding->sample->weight_ns;
}

/* A process with stages answers to its own alone. Any other is taken for the child of whichever
   has a stage open. Samples come in the order of their times. */
static void count_in_open_stages(struct folding *folding)
{
    while (folding->begun < folding->intervals.count &&
           folding->intervals.items[folding->begun].began_ns <= folding->sample->at_ns)
        *vector_push(&folding->open) = folding->intervals.items[folding->begun++];
    bool has_stages = name_table_find(&folding->staged_pids, (char *)&folding->sample->pid,
                                      sizeof folding->sample->pid) != NAME_NOT_FOUND;
    size_t kept = 0;
    VECTOR_EACH (interval, &folding->open) {
        if (interval->ended_ns < folding->sample->at_ns)
            continue;
        folding->open.items[kept++] = *interval;
        if (!has_stages || interval->pid == folding->sample->pid)
            count_in(folding, interval->stage);
    }
    folding->open.count = kept;
}

static int by_time(const void *left, const void *right)
{
    const struct timed_sample *a = left;
    const struct timed_sample *b = right;
    return (a->at_ns > b->at_ns) - (a->at_ns < b->at_ns);
}

void folded_add(struct folded_profile *profile, struct timed_samples *samples, FILE *log,
                const char *outer)
{
    struct folding folding = {.profile = profile, .whole = find_stage(profile, "")};
    folding.outer = find_stage(profile, outer ? outer : "");
    OWNED char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, log) > 0)
        read_interval(&folding, line, outer);
    vector_sort(&folding.intervals, by_beginning);
    vector_sort(samples, by_time);
    VECTOR_EACH (sample, samples) {
        folding.sample = sample;
        profile->sample_count++;
        count_in(&folding, folding.whole);
        count_in(&folding, folding.outer);
        count_in_open_stages(&folding);
    }
    vector_free(&folding.intervals);
    vector_free(&folding.open);
    name_table_free(&folding.staged_pids);
}

void folded_write(const struct folded_stacks *stacks, struct buffer *out)
{
    for (size_t i = 0; i < stacks->counts.count; i++)
        buffer_printf(out, "%s %" PRIu64 "\n", stacks->stacks.entries.items[i].name,
                      (stacks->counts.items[i] + 999) / 1000);
}

void folded_free(struct folded_profile *profile)
{
    VECTOR_EACH (stacks, &profile->stacks) {
        name_table_free(&stacks->stacks);
        vector_free(&stacks->counts);
    }
    vector_free(&profile->stacks);
    name_table_free(&profile->stages);
}
