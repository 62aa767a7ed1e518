/* What sampling needs to know of the processor. */
#pragma once

#include "os/sampler/traced_process.h"

/* DWARF's numbers for the registers, and the bits of a return address that are its address. */
#if defined(__aarch64__)
enum { DWARF_FP = 29, DWARF_LINK = 30, DWARF_SP = 31 };
#define ADDRESS_BITS 0xffffffffffffULL
#else
enum { DWARF_FP = 6, DWARF_LINK = 16, DWARF_SP = 7 };
#define ADDRESS_BITS UINT64_MAX
#endif

/* perf_event's mask for them; 0 on a processor that can't be sampled. */
extern const uint64_t perf_register_mask;

/* From the words that perf_event gives for that mask. */
struct registers registers_from_perf(const uint64_t *words);

/* Reads a stopped thread's. A few system calls, such as epoll_wait, fail with EINTR for no more
   than a stop. On x86-64 such a call is made to start again, unless a handler runs. */
bool registers_take(pid_t thread, struct registers *registers);
