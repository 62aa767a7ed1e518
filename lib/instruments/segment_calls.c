/* What a program may ask of its segment: a name, a reserve, and whether readers see all that it
   records. Nothing else tells it that: recording goes on in private memory without a word. */
#include <errno.h>
#include <tare/base.h>

#include "instruments/library.h"
#include "instruments/registry.h"
#include "os/files.h"
#include "os/settings.h"

static bool explain(struct file_problem problem)
{
    int saved_errno = errno;
    char text[64];
    const char *reason = problem.error ? errno_text(problem.error, text, sizeof text) : "";
    errno = saved_errno;
    /* The folder comes last, since a long one is cut. */
    if (!*problem.folder)
        return library_fail_as(TARE_ERROR_SEGMENT, "%s%s%s", problem.what, *reason ? ": " : "",
                               reason);
    return library_fail_as(TARE_ERROR_SEGMENT, "%s%s%s (%s)", problem.what, *reason ? ": " : "",
                           reason, problem.folder);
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

bool tare_segment_reserve(size_t size_bytes)
{
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    struct file_problem problem = {.what = OUT_OF_MEMORY, .folder = ""};
    if (registry_open())
        problem = segment_reserve(size_bytes);
    library_unlock();
    return !problem.what || explain(problem);
}

bool tare_program_set(const char *name)
{
    if (!name || !*name || strnlen(name, PROGRAM_SIZE) == PROGRAM_SIZE)
        return library_fail("a program's name has 1 to %d bytes", PROGRAM_SIZE - 1);
    if (!library_lock())
        return library_fail(INTERRUPTED_LIBRARY);
    bool is_late = registry.header != NULL;
    if (!is_late)
        setting_name_program(name);
    library_unlock();
    return !is_late || library_fail("name the program before making its first instrument");
}
