/* Tells the program whether readers see all that it records, which nothing else does:
   recording goes on in private memory without a word. */
#include <errno.h>
#include <tare/base.h>

#include "instruments/library.h"
#include "instruments/registry.h"
#include "os/files.h"

static bool explain(struct file_problem problem)
{
    int saved_errno = errno;
    char text[64];
    const char *reason = problem.error ? errno_text(problem.error, text, sizeof text) : "";
    errno = saved_errno;
    /* The folder comes last, since a long one is cut. */
    if (!*problem.folder)
        return library_fail("%s%s%s", problem.what, *reason ? ": " : "", reason);
    return library_fail("%s%s%s (%s)", problem.what, *reason ? ": " : "", reason, problem.folder);
}

bool tare_segment_check(void)
{
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    struct file_problem problem = {.what = OUT_OF_MEMORY, .folder = ""};
    if (registry_open())
        problem = segment_problem();
    library_unlock();
    return !problem.what || explain(problem);
}
