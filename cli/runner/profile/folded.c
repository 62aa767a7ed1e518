/* perf's samples as folded stacks, sorted into stages by their times. */
#include "runner/profile/folded.h"

#include <inttypes.h>

#include "util/pattern.h"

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

    /* The sample that is being read. */
    uint64_t pid, at_ns;
    struct text_list frames; /* the program, and then from the innermost */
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

static void count_in(struct folded_profile *profile, size_t stage, const char *stack)
{
    struct folded_stacks *stacks = &profile->stacks.items[stage];
    if (stacks->last_sample == profile->sample_count)
        return;
    stacks->last_sample = profile->sample_count;
    size_t index = name_table_intern(&stacks->stacks, stack);
    if (index == stacks->counts.count)
        (void)vector_push(&stacks->counts);
    stacks->counts.items[index]++;
}

/* A process with stages answers to its own alone. Any other is taken for the child of whichever
   has a stage open. Samples come in the order of their times. */
static void count_in_open_stages(struct folding *folding, const char *stack)
{
    while (folding->begun < folding->intervals.count &&
           folding->intervals.items[folding->begun].began_ns <= folding->at_ns)
        *vector_push(&folding->open) = folding->intervals.items[folding->begun++];
    bool has_stages = name_table_find(&folding->staged_pids, (char *)&folding->pid,
                                      sizeof folding->pid) != NAME_NOT_FOUND;
    size_t kept = 0;
    VECTOR_EACH (interval, &folding->open) {
        if (interval->ended_ns < folding->at_ns)
            continue;
        folding->open.items[kept++] = *interval;
        if (!has_stages || interval->pid == folding->pid)
            count_in(folding->profile, interval->stage, stack);
    }
    folding->open.count = kept;
}

static void end_sample(struct folding *folding)
{
    struct text_list *frames = &folding->frames;
    if (!frames->count)
        return;
    struct buffer text = {0};
    buffer_append_text(&text, frames->items[0]);
    for (size_t i = frames->count - 1; i > 0; i--)
        buffer_printf(&text, ";%s", frames->items[i]);
    OWNED char *stack = buffer_take(&text);
    folding->profile->sample_count++;
    count_in(folding->profile, folding->whole, stack);
    count_in(folding->profile, folding->outer, stack);
    count_in_open_stages(folding, stack);
    text_list_free(frames);
}

static void add_frame(struct folding *folding, char *name)
{
    for (char *at = name; (at = strchr(at, ';'));)
        *at = ':';
    text_list_add(&folding->frames, *name ? name : "[unknown]");
}

/* "PROGRAM PID SECONDS.NANOSECONDS:", where the program may have spaces. */
static void begin_sample(struct folding *folding, char *line)
{
    struct match found;
    if (!pattern_find(PATTERN("^\\s*+(\\S.*?) ++(\\S++) ++(\\d++)\\.(\\S*+)\\s*+$"), SPAN_OF(line),
                      &found))
        return;
    folding->pid = strtoull(found.groups[2].start, NULL, 10);
    folding->at_ns = strtoull(found.groups[3].start, NULL, 10) * 1000000000 +
                     strtoull(found.groups[4].start, NULL, 10);
    OWNED char *program = copy_bytes(found.groups[1].start, found.groups[1].length);
    add_frame(folding, program);
}

/* A frame is a tab, its address and its symbol. */
static void read_sample_line(struct folding *folding, char *line)
{
    if (*line != '\t') {
        end_sample(folding);
        begin_sample(folding, line);
    } else if (folding->frames.count) {
        char *frame = text_trim(line);
        add_frame(folding, text_trim(frame + strcspn(frame, " ")));
    }
}

void folded_add(struct folded_profile *profile, FILE *samples, FILE *log, const char *outer)
{
    struct folding folding = {.profile = profile, .whole = find_stage(profile, "")};
    folding.outer = find_stage(profile, outer ? outer : "");
    OWNED char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, log) > 0)
        read_interval(&folding, line, outer);
    vector_sort(&folding.intervals, by_beginning);
    while (getline(&line, &capacity, samples) > 0)
        read_sample_line(&folding, line);
    end_sample(&folding);
    vector_free(&folding.intervals);
    vector_free(&folding.open);
    name_table_free(&folding.staged_pids);
}

void folded_write(const struct folded_stacks *stacks, struct buffer *out)
{
    for (size_t i = 0; i < stacks->counts.count; i++)
        buffer_printf(out, "%s %" PRIu64 "\n", stacks->stacks.entries.items[i].name,
                      stacks->counts.items[i]);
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
