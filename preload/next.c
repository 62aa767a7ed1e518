/* Finds the functions that this library stands in front of. */
#include "next.h"

#include <dlfcn.h>
#include <errno.h>

#include "instruments/library.h"

/* malloc is called too often to ask each time whether the search has been made. */
static void *first_malloc(size_t size)
{
    return next_find() ? real.malloc(size) : NULL;
}

struct next_functions real = {.malloc = first_malloc};

static bool is_in_libc(void *function)
{
    Dl_info libc;
    Dl_info own;
    void *marker = dlsym(RTLD_NEXT, "gnu_get_libc_version");
    return marker && dladdr(marker, &libc) && dladdr(function, &own) &&
           libc.dli_fbase == own.dli_fbase;
}

/* Making a second thread allocates, so the first search is over before there is one. */
bool next_find(void)
{
    static THREAD_LOCAL bool searching;
    if (searching)
        return false;
    searching = true;
    int saved_errno = errno;
#define FIND_NEXT(name) real.name = dlsym(RTLD_NEXT, #name);
    EACH_NEXT(FIND_NEXT)
    FIND_NEXT(execveat)
#undef FIND_NEXT
    real.allocator_is_libc = is_in_libc(real.malloc);
    errno = saved_errno;
    searching = false;
    __atomic_store_n(&real.found, true, __ATOMIC_RELEASE);
    return true;
}
