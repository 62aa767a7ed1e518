/* A profile: one cell's folded stacks, each with what it cost in each of a few unjudged runs. The
   sides' runs of one index are a pair. */
#pragma once

#include "record/provenance.h"
#include "util/text.h"

/* What a profile's amounts are of. */
enum profile_measure {
    PROFILE_TIME, /* in microseconds */
    PROFILE_INSTRUCTIONS,
    PROFILE_ALLOC_BYTES,
    PROFILE_ALLOCS,
    PROFILE_PEAK_BYTES, /* held when the heap was largest */
};
enum { HEAP_MEASURE_COUNT = 3 }; /* the last ones */
extern const char *const profile_measure_names[];

enum frame_kind {
    FRAME_OWN,     /* the user's code */
    FRAME_LIBRARY, /* the system's, or a language's standard library */
    FRAME_PROGRAM, /* a stack's root, which names its process */
    /* These two end the stack of a thread that was not running. */
    FRAME_WAITING,
    FRAME_IDLE, /* it waited for other threads, whose own stacks account for that time */
};
extern const char *const frame_kind_names[];

/* A function, inlined or not. Those of one name and kind are one frame. */
struct frame {
    const char *name;
    enum frame_kind kind;
    const char *file; /* where it is declared; NULL if that is unknown */
    uint32_t line;
};
struct frames VECTOR_OF(struct frame);

struct stack {
    const uint32_t *frames; /* indices, from the outermost */
    size_t depth;
    VECTOR(uint64_t) amounts[SIDE_COUNT]; /* by run; those past the end are 0 */
};

/* Zero-initialise, and set the first three. It owns all that it points to. */
struct profile {
    char *cell;
    enum profile_measure measure;
    char *method;            /* "ptrace", "perf_event", "valgrind"... */
    size_t runs[SIDE_COUNT]; /* the reference has none in a profile of one side */
    struct frames frames;
    VECTOR(struct stack) stacks;
    struct name_table frame_keys, stack_keys, files;
};
struct profiles VECTOR_OF(struct profile);

enum { MOST_PROFILE_RUNS = 1000, MOST_STACK_DEPTH = 1024 };

/* The frame's index. Its texts are copied, and the place that is given last is the one kept. */
uint32_t profile_frame(struct profile *profile, struct frame frame);

/* Adds to what a stack cost in one run, from 0. `frames` start with the outermost. */
void profile_add(struct profile *profile, const uint32_t *frames, size_t depth, enum side side,
                 size_t run, uint64_t amount);

/* The same for frames that start with the innermost, as a symbolizer gives them. A function that
   calls itself stands once. */
void profile_add_frames(struct profile *profile, const struct frames *frames, enum side side,
                        size_t run, uint64_t amount);

static inline uint64_t stack_amount(const struct stack *stack, enum side side, size_t run)
{
    return run < stack->amounts[side].count ? stack->amounts[side].items[run] : 0;
}

/* Per run; 0 for a side that has none. */
double stack_mean(const struct profile *profile, const struct stack *stack, enum side side);

/* Fills an empty profile. Where each side ran a program that the other did not, as ./old and
   ./new, the copy has both under the candidate's name, so that their stacks line up. */
void profile_copy(struct profile *into, const struct profile *from);

/* Appends a frame of a folded stack, and the semicolon that ends it. */
void folded_append_frame(struct buffer *out, const char *name);

void profile_free(struct profile *profile);

struct json_object;
struct json_writer;

/* The "profiles" of a record; docs/formats.md describes them. */
void profiles_write(struct json_writer *json, const struct profiles *profiles);
bool profiles_read(struct json_object *document, struct profiles *profiles, struct error *error);
