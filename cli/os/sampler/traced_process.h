/* The memory of a process that is being sampled. */
#pragma once

#include <sys/types.h>

#include "util/memory.h"

/* Those that unwinding needs. One that is unknown is 0. */
struct registers {
    uint64_t pc, sp, fp;
    uint64_t link; /* arm64's return address */
};

/* A stretch of executable memory. */
struct mapping {
    uint64_t start, end, file_offset;
    char *path; /* or a name such as "[vdso]" */
    /* For whoever takes the samples; at first zero. */
    void *module;
    uint64_t bias;
};

struct traced_process {
    pid_t pid;
    char name[16];
    bool is_launcher; /* or its child, until that runs the command */
    size_t threads;
    int memory; /* 0 until it is opened */
    VECTOR(struct mapping) mappings;
    bool mappings_are_fresh; /* they were read in this tick */
};
struct traced_processes VECTOR_OF(struct traced_process *);

/* Reads its name, and forgets what was known of its memory: at first, and after an exec. */
void traced_process_renew(struct traced_process *process);

/* Releases all but the struct. */
void traced_process_forget(struct traced_process *process);

/* NULL if no code lies there. It holds until the next call. */
struct mapping *traced_process_mapping(struct traced_process *process, uint64_t address);

/* Gives how many bytes it could read. */
size_t traced_process_read(struct traced_process *process, uint64_t address, void *bytes,
                           size_t size);

/* A copy of some of a stack. */
struct stack_window {
    struct traced_process *process; /* that more may be read from; NULL if the thread ran on */
    uint64_t start;
    size_t length;
    const char *bytes;
    char own[8192];
};

/* Starts one on a thread that stands still. */
void stack_window_open(struct stack_window *window, struct traced_process *process, uint64_t start);

/* 0 for a word that can't be read. */
uint64_t stack_window_word(struct stack_window *window, uint64_t address);
