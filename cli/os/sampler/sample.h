/* What a sampler gives. */
#pragma once

#include "os/sampler/traced_process.h"

enum activity {
    ACTIVITY_RUNNING,
    ACTIVITY_SLEEPING, /* for a time */
    ACTIVITY_HELD,     /* by a disk or a lock */
    ACTIVITY_JOINING,  /* a child */
    ACTIVITY_WAITING,  /* for anything else */
};

struct sample {
    struct traced_process *process;
    uint32_t thread; /* from 0, and never used again */
    enum activity activity;
    uint64_t at_ns;
    uint64_t weight_ns; /* of CPU time if it is running, else of waiting */
    /* NULL where the thread has the stack of its last running, or waiting, sample. */
    const struct registers *registers;
    struct stack_window *stack;
};

/* Both are called on the sampler's thread. */
struct sample_sink {
    void *context;
    /* Gives false if a register that it needed was unknown. The sample may then come again. */
    bool (*take)(void *context, const struct sample *sample);
    /* After each look at all the threads: how many were running, or only lacked a CPU. */
    void (*end_tick)(void *context, const struct traced_processes *processes, size_t running,
                     uint64_t elapsed_ns);
};
