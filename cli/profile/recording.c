/* Takes the sampler's samples, and unwinds them. */
#include "profile/recording.h"

#include "os/clocks.h"

struct strand {
    uint32_t running_stack, waiting_stack; /* its latest */
    uint32_t since, last_tick;
    size_t last_wait; /* an index into the sightings */
    bool lacked_register;
};

static uint32_t find_strand(struct recording *recording, pid_t pid, uint64_t id)
{
    uint64_t key[] = {(uint64_t)pid, id};
    size_t index = name_table_intern_bytes(&recording->strand_keys, key, sizeof key);
    if (index == recording->strands.count)
        (void)vector_push(&recording->strands);
    return (uint32_t)index;
}

static bool find_stack(struct recording *recording, struct traced_process *process,
                       struct registers registers, struct stack_window *window, uint32_t *stack)
{
    struct places places = {0};
    bool is_whole = unwind(&recording->unwinder, process, registers, window, &places);
    SCOPED(buffer) key = {0};
    buffer_append(&key, process->name, strlen(process->name) + 1);
    buffer_append(&key, places.items, places.count * sizeof *places.items);
    *stack =
        (uint32_t)name_table_intern_bytes(&recording->stack_keys, must_have(key.data), key.length);
    if (*stack == recording->stacks.count)
        *vector_push(&recording->stacks) =
            (struct recorded_stack){recording->stack_keys.entries.items[*stack].name, places};
    else
        vector_free(&places);
    return is_whole;
}

static bool take(void *context, const struct sample *sample)
{
    struct recording *recording = context;
    uint32_t tick = (uint32_t)recording->running.count;
    uint32_t index = find_strand(recording, sample->process->pid, sample->thread);
    struct strand *strand = &recording->strands.items[index];
    bool runs = sample->activity == ACTIVITY_RUNNING;
    uint32_t *stack = runs ? &strand->running_stack : &strand->waiting_stack;
    bool is_whole = !sample->registers || find_stack(recording, sample->process, *sample->registers,
                                                     sample->stack, stack);
    if (sample->registers && !runs)
        strand->since = tick;
    struct sighting sighting = {*stack,
                                index,
                                tick,
                                strand->since,
                                sample->activity,
                                sample->process->pid,
                                sample->at_ns,
                                sample->weight_ns};
    /* A wait that comes again with more registers mends its last sighting, and is no new one. */
    if (sample->registers && !runs && strand->lacked_register && sample->registers->fp) {
        recording->sightings.items[strand->last_wait].stack = *stack;
        recording->sightings.items[strand->last_wait].weight_ns += sample->weight_ns;
    } else {
        strand->last_wait = runs ? strand->last_wait : recording->sightings.count;
        *vector_push(&recording->sightings) = sighting;
    }
    if (sample->registers && !runs)
        strand->lacked_register = !is_whole;
    return is_whole;
}

static void add_goroutines(struct recording *recording, struct traced_process *process,
                           uint64_t elapsed_ns)
{
    uint32_t tick = (uint32_t)recording->running.count;
    OWNED struct goroutines parked = {0};
    (void)goroutines_list(&recording->go, process, &parked);
    VECTOR_EACH (goroutine, &parked) {
        uint32_t index = find_strand(recording, process->pid, goroutine->address);
        struct strand *strand = &recording->strands.items[index];
        struct stack_window window;
        stack_window_open(&window, process, goroutine->registers.sp);
        uint32_t stack;
        (void)find_stack(recording, process, goroutine->registers, &window, &stack);
        if (stack != strand->waiting_stack || strand->last_tick + 1 != tick)
            strand->since = tick;
        strand->waiting_stack = stack;
        strand->last_tick = tick;
        *vector_push(&recording->sightings) = (struct sighting){
            stack,        index,          tick,      strand->since, ACTIVITY_WAITING,
            process->pid, monotonic_ns(), elapsed_ns};
    }
}

static void end_tick(void *context, const struct traced_processes *processes, size_t running,
                     uint64_t elapsed_ns)
{
    struct recording *recording = context;
    VECTOR_EACH (process, processes)
        add_goroutines(recording, *process, elapsed_ns);
    *vector_push(&recording->running) = running;
}

void recording_begin(struct recording *recording)
{
    recording->sightings.count = recording->running.count = recording->strands.count = 0;
    name_table_free(&recording->strand_keys);
}

struct sample_sink recording_sink(struct recording *recording)
{
    recording->unwinder.modules = &recording->symbolizer.modules;
    return (struct sample_sink){recording, take, end_tick};
}

void recording_frames(struct recording *recording, uint32_t stack, struct frames *frames)
{
    const struct recorded_stack *recorded = &recording->stacks.items[stack];
    VECTOR_EACH (place, &recorded->places)
        symbolize(&recording->symbolizer, place->module, place->address, frames);
    *vector_push(frames) = (struct frame){.name = recorded->program, .kind = FRAME_PROGRAM};
}

void recording_free(struct recording *recording)
{
    VECTOR_EACH (stack, &recording->stacks)
        vector_free(&stack->places);
    vector_free(&recording->stacks);
    vector_free(&recording->sightings);
    vector_free(&recording->running);
    vector_free(&recording->strands);
    name_table_free(&recording->stack_keys);
    name_table_free(&recording->strand_keys);
    unwinder_free(&recording->unwinder);
    symbolizer_free(&recording->symbolizer);
}
