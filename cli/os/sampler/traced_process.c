/* Reads a traced process through /proc, which every container allows. */
#include "os/sampler/traced_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/process_tree.h"
#include "util/pattern.h"
#include "util/text.h"

static void forget_mappings(struct traced_process *process)
{
    VECTOR_EACH (mapping, &process->mappings)
        free(mapping->path);
    vector_free(&process->mappings);
}

void traced_process_forget(struct traced_process *process)
{
    forget_mappings(process);
    if (process->memory > 0)
        close(process->memory);
    process->memory = 0;
    process->mappings_are_fresh = false;
}

void traced_process_renew(struct traced_process *process)
{
    traced_process_forget(process);
    (void)proc_read(process->pid, "comm", process->name, sizeof process->name);
    process->name[strcspn(process->name, "\n")] = '\0';
}

static void read_mappings(struct traced_process *process)
{
    FILE *file = fopen(phrase("/proc/%d/maps", process->pid).text, "re");
    OWNED char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 0) {
        struct match match;
        if (!pattern_find(PATTERN("^(\\w++)-(\\w++) ..x. (\\w++) \\S++ \\d++ *+(.*)"),
                          SPAN_OF(line), &match))
            continue;
        /* A process whose first thread has ended shows nothing, and keeps what was known. */
        if (!process->mappings_are_fresh)
            forget_mappings(process);
        process->mappings_are_fresh = true;
        struct span path = match.groups[4].length ? match.groups[4] : SPAN_OF("[generated code]");
        *vector_push(&process->mappings) = (struct mapping){
            .start = strtoull(match.groups[1].start, NULL, 16),
            .end = strtoull(match.groups[2].start, NULL, 16),
            .file_offset = strtoull(match.groups[3].start, NULL, 16),
            .path = copy_bytes(path.start, path.length),
        };
    }
    process->mappings_are_fresh = true;
    if (file)
        fclose(file);
}

struct mapping *traced_process_mapping(struct traced_process *process, uint64_t address)
{
    for (;; read_mappings(process)) {
        VECTOR_EACH (mapping, &process->mappings)
            if (address >= mapping->start && address < mapping->end)
                return mapping;
        if (process->mappings_are_fresh)
            return NULL;
    }
}

size_t traced_process_read(struct traced_process *process, uint64_t address, void *bytes,
                           size_t size)
{
    if (!process->memory)
        process->memory = open(phrase("/proc/%d/mem", process->pid).text, O_RDONLY | O_CLOEXEC);
    ssize_t got = pread(process->memory, bytes, size, (off_t)address);
    return got > 0 ? (size_t)got : 0;
}

void stack_window_open(struct stack_window *window, struct traced_process *process, uint64_t start)
{
    window->process = process;
    window->start = start;
    window->bytes = window->own;
    window->length = traced_process_read(process, start, window->own, sizeof window->own);
}

static bool holds(const struct stack_window *window, uint64_t address)
{
    return window->length >= sizeof address &&
           address - window->start <= window->length - sizeof address;
}

uint64_t stack_window_word(struct stack_window *window, uint64_t address)
{
    enum { SAVED_REGISTERS_BYTES = 128 }; /* they lie just below a return address */
    uint64_t word = 0;
    if (!holds(window, address) && window->process)
        stack_window_open(window, window->process, address - SAVED_REGISTERS_BYTES);
    if (holds(window, address))
        memcpy(&word, window->bytes + (address - window->start), sizeof word);
    return word;
}
