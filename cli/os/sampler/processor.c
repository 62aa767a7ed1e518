/* Registers on x86-64 and arm64. */
#include "os/sampler/processor.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#if defined(__x86_64__) || defined(__aarch64__)
#include <asm/perf_regs.h>

static bool transfer(enum __ptrace_request request, pid_t thread, struct user_regs_struct *all)
{
    struct iovec part = {all, sizeof *all};
    return ptrace(request, thread, NT_PRSTATUS, &part) == 0 && part.iov_len == sizeof *all;
}
#endif

#if defined(__x86_64__)
const uint64_t perf_register_mask =
    1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;

struct registers registers_from_perf(const uint64_t *words)
{
    return (struct registers){.fp = words[0], .sp = words[1], .pc = words[2]};
}

bool registers_take(pid_t thread, struct registers *registers)
{
    enum { ERESTARTNOHAND = 514 }; /* the kernel's own */
    struct user_regs_struct all;
    if (!transfer(PTRACE_GETREGSET, thread, &all))
        return false;
    *registers = (struct registers){.pc = all.rip, .sp = all.rsp, .fp = all.rbp};
    if ((long)all.orig_rax >= 0 && all.orig_rax != SYS_close && (long)all.rax == -EINTR) {
        all.rax = (unsigned long)-ERESTARTNOHAND;
        (void)transfer(PTRACE_SETREGSET, thread, &all);
    }
    return true;
}

#elif defined(__aarch64__)
const uint64_t perf_register_mask = 1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR |
                                    1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC;

struct registers registers_from_perf(const uint64_t *words)
{
    return (struct registers){.fp = words[0], .link = words[1], .sp = words[2], .pc = words[3]};
}

bool registers_take(pid_t thread, struct registers *registers)
{
    struct user_regs_struct all;
    if (!transfer(PTRACE_GETREGSET, thread, &all))
        return false;
    *registers = (struct registers){all.pc, all.sp, all.regs[DWARF_FP], all.regs[DWARF_LINK]};
    return true;
}

#else
const uint64_t perf_register_mask = 0;

struct registers registers_from_perf(const uint64_t *words)
{
    (void)words;
    return (struct registers){0};
}

bool registers_take(pid_t thread, struct registers *registers)
{
    (void)thread;
    (void)registers;
    return false;
}
#endif
