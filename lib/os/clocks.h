/* The system's clocks, and the processor's cycle counter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint64_t monotonic_ns(void);
uint64_t unix_ns(void);
/* Good to a few milliseconds. It needs no system call, whatever the clock source is. */
uint64_t coarse_ns(void);

/* What this process's time namespace adds to monotonic_ns, modulo 2^64. False if unknown. */
bool monotonic_offset_ns(uint64_t *offset_ns);

/* Whether the kernel has found the cycle counter steady, and the same on every core. */
bool kernel_trusts_cycles(void);

static inline uint64_t read_cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return 0;
#endif
}
