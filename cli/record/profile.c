/* A profile's frames and stacks in memory. */
#include "record/profile.h"

#include "base/utf8.h"

const char *const profile_measure_names[] = {"microseconds", "instructions", "alloc_bytes",
                                             "allocs",       "peak_bytes",   NULL};
const char *const frame_kind_names[] = {"own", "library", "program", "waiting", "idle", NULL};

uint32_t profile_frame(struct profile *profile, struct frame frame)
{
    OWNED char *key = format_text("%c%s", '0' + frame.kind, frame.name);
    size_t index = name_table_intern(&profile->frame_keys, key);
    if (index == profile->frames.count)
        *vector_push(&profile->frames) = (struct frame){
            .name = profile->frame_keys.entries.items[index].name + 1, .kind = frame.kind};
    if (frame.file) {
        size_t file = name_table_intern(&profile->files, frame.file);
        profile->frames.items[index].file = profile->files.entries.items[file].name;
        profile->frames.items[index].line = frame.line;
    }
    return (uint32_t)index;
}

void profile_add(struct profile *profile, const uint32_t *frames, size_t depth, enum side side,
                 size_t run, uint64_t amount)
{
    if (profile->runs[side] <= run)
        profile->runs[side] = run + 1;
    if (!amount || !depth)
        return;
    size_t index = name_table_intern_bytes(&profile->stack_keys, frames, depth * sizeof *frames);
    if (index == profile->stacks.count)
        *vector_push(&profile->stacks) = (struct stack){
            .frames = (void *)profile->stack_keys.entries.items[index].name, .depth = depth};
    struct stack *stack = &profile->stacks.items[index];
    while (stack->amounts[side].count <= run)
        (void)vector_push(&stack->amounts[side]);
    stack->amounts[side].items[run] += amount;
}

void profile_add_frames(struct profile *profile, const struct frames *frames, enum side side,
                        size_t run, uint64_t amount)
{
    uint32_t indices[MOST_STACK_DEPTH];
    size_t depth = 0;
    for (size_t i = frames->count < MOST_STACK_DEPTH ? frames->count : MOST_STACK_DEPTH; i-- > 0;) {
        indices[depth] = profile_frame(profile, frames->items[i]);
        depth += !depth || indices[depth] != indices[depth - 1];
    }
    profile_add(profile, indices, depth, side, run, amount);
}

double stack_mean(const struct profile *profile, const struct stack *stack, enum side side)
{
    double sum = 0;
    VECTOR_EACH (amount, &stack->amounts[side])
        sum += (double)*amount;
    return sum > 0 ? sum / (double)profile->runs[side] : 0;
}

/* The one program that only this side ran; NULL if there is none, or several. */
static const struct frame *lone_program(const struct profile *profile, enum side side)
{
    OWNED unsigned *sides = allocate(profile->frames.count + 1, sizeof *sides);
    VECTOR_EACH (stack, &profile->stacks)
        for (enum side each = 0; each < SIDE_COUNT; each++)
            sides[stack->frames[0]] |= stack->amounts[each].count ? 1U << each : 0;
    const struct frame *found = NULL;
    VECTOR_EACH (frame, &profile->frames) {
        if (frame->kind != FRAME_PROGRAM || sides[frame - profile->frames.items] != 1U << side)
            continue;
        if (found)
            return NULL;
        found = frame;
    }
    return found;
}

void profile_copy(struct profile *into, const struct profile *from)
{
    *into = (struct profile){.cell = copy_text(from->cell),
                             .measure = from->measure,
                             .method = copy_text(from->method),
                             .runs = {from->runs[0], from->runs[1]}};
    const struct frame *old = lone_program(from, SIDE_REFERENCE);
    const struct frame *new = lone_program(from, SIDE_CANDIDATE);
    VECTOR_EACH (stack, &from->stacks) {
        uint32_t frames[MOST_STACK_DEPTH];
        for (size_t i = 0; i < stack->depth; i++) {
            const struct frame *frame = &from->frames.items[stack->frames[i]];
            frames[i] = profile_frame(into, new &&old &&frame == old ? *new : *frame);
        }
        for (enum side side = 0; side < SIDE_COUNT; side++)
            for (size_t run = 0; run < stack->amounts[side].count; run++)
                profile_add(into, frames, stack->depth, side, run, stack_amount(stack, side, run));
    }
}

void folded_append_frame(struct buffer *out, const char *name)
{
    size_t start = out->length;
    buffer_append_printable(out, name);
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == ';')
            out->data[i] = ':';
    buffer_append_char(out, ';');
}

void profile_free(struct profile *profile)
{
    VECTOR_EACH (stack, &profile->stacks)
        for (enum side side = 0; side < SIDE_COUNT; side++)
            vector_free(&stack->amounts[side]);
    vector_free(&profile->stacks);
    vector_free(&profile->frames);
    name_table_free(&profile->frame_keys);
    name_table_free(&profile->stack_keys);
    name_table_free(&profile->files);
    free(profile->cell);
    free(profile->method);
}
