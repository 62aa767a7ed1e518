/* Walks a sampled stack by the call frame information that every module carries for exceptions and
   debuggers, so it needs no frame pointers. */
#pragma once

#include "os/sampler/traced_process.h"
#include "profile/module.h"

/* A place in a module's code. For a caller it lies in the call, and not after it. */
struct place {
    const struct module *module;
    uint64_t address;
};
struct places VECTOR_OF(struct place);

/* Set `modules` and leave the rest zero. It remembers how to leave each place. */
struct unwinder {
    struct modules *modules;
    struct name_table places;
    VECTOR(struct exit_rule) rules;
};

/* The module is NULL if no code lies there. */
struct place unwinder_locate(struct unwinder *unwinder, struct traced_process *process,
                             uint64_t address);

/* Appends the stack, from the innermost. False if it ends early for want of a register. */
bool unwind(struct unwinder *unwinder, struct traced_process *process, struct registers registers,
            struct stack_window *stack, struct places *places);

void unwinder_free(struct unwinder *unwinder);
