/* Reads runtime.allgs while the program runs on. */
#include "profile/goroutines.h"

/* `sched.sp` and `sched.pc` in runtime.g. Go's own assembly depends on the fields before them. */
enum { SAVED_REGISTERS_OFFSET = 56, MOST_GOROUTINES = 256 };

bool goroutines_list(struct go_runtime *runtime, struct traced_process *process,
                     struct goroutines *parked)
{
    const struct mapping *code = NULL;
    VECTOR_EACH (mapping, &process->mappings)
        if (mapping->module && ((const struct module *)mapping->module)->is_go)
            code = mapping;
    if (!code)
        return false;
    if (runtime->module != code->module) {
        runtime->module = code->module;
        if (!module_find_symbol(code->module, "runtime.allgs", &runtime->list, &(uint64_t){0}) ||
            !module_find_symbol(code->module, "runtime.gopark", &runtime->park,
                                &runtime->park_size))
            runtime->list = 0;
    }
    uint64_t slice[2] = {0};
    uint64_t all[MOST_GOROUTINES];
    if (!runtime->list ||
        !traced_process_read(process, runtime->list + code->bias, slice, sizeof slice))
        return false;
    size_t bytes = slice[1] < MOST_GOROUTINES ? slice[1] * sizeof *all : sizeof all;
    size_t count = traced_process_read(process, slice[0], all, bytes) / sizeof *all;
    for (size_t i = 0; i < count; i++) {
        uint64_t saved[2] = {0}; /* the first is 0 while it runs */
        (void)traced_process_read(process, all[i] + SAVED_REGISTERS_OFFSET, saved, sizeof saved);
        if (saved[0] && saved[1] - code->bias - runtime->park < runtime->park_size)
            *vector_push(parked) = (struct goroutine){all[i], {.sp = saved[0], .pc = saved[1]}};
    }
    return true;
}
