/* A goroutine that sleeps or waits for a lock holds no thread, so only Go's own list shows it. */
#pragma once

#include "profile/unwinder.h"

struct goroutine {
    uint64_t address;
    struct registers registers;
};
struct goroutines VECTOR_OF(struct goroutine);

/* Zero-initialise to use. */
struct go_runtime {
    const struct module *module; /* that the rest was looked up in */
    uint64_t list, park, park_size;
};

/* Appends the first few hundred parked goroutines. False if the process is not a Go program, or
   is a stripped one. */
bool goroutines_list(struct go_runtime *runtime, struct traced_process *process,
                     struct goroutines *parked);
