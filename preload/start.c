/* libtare-heap's start: whether this program can be counted, and the hooks for libtare. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "account.h"
#include "os/self.h"
#include "sockets.h"
#include "syncs.h"

/* A program's own malloc comes before a library's. One that is not position independent may
   list a malloc that it only calls, and then lists it as undefined. */
static bool malloc_is_ours(void)
{
    Dl_info first;
    Dl_info own;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) &&
           dladdr(&real, &own) &&
           (first.dli_fbase == own.dli_fbase || !symbol || symbol->st_shndx == SHN_UNDEF);
}

static enum heap_coverage find_coverage(void)
{
    if (self_is_go())
        return HEAP_OWN_RUNTIME;
    return real.allocator_is_libc && malloc_is_ours() ? HEAP_COUNTED : HEAP_OWN_ALLOCATOR;
}

/* This runs before the constructor of the copy of libtare, which has the same priority and is
   linked later. A library's constructor that syncs or begins a stage brings it forward. */
__attribute__((constructor(101))) void heap_start(void)
{
    static bool started;
    if (__atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL) || !next_ready())
        return;
    int saved_errno = errno;
    tare_heap_exclude_(1);
    account_open();
    syncs_open();
    sockets_open();
    account_set_coverage(find_coverage());
    tare_heap_exclude_(-1);
    errno = saved_errno;
}

const struct heap_hooks *tare_heap_hooks_(unsigned version)
{
    static const struct heap_hooks hooks = {account_read, syncs_read, syncs_of_thread,
                                            syncs_record};
    if (account_coverage() == HEAP_UNDECIDED)
        heap_start();
    return version == HEAP_HOOKS_VERSION && account_coverage() != HEAP_OWN_RUNTIME ? &hooks : NULL;
}
