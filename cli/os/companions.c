/* Finds the files that come with tare. */
#include "os/companions.h"

#include <libgen.h>

#include "util/memory.h"

static char *find(const char *name, const char *installed_folder, struct error *error)
{
    OWNED char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        error_set_errno(error, "can't find %s without /proc/self/exe", name);
        return NULL;
    }
    const char *own_folder = dirname(self);
    OWNED char *beside = format_text("%s/%s", own_folder, name);
    OWNED char *installed = format_text("%s/%s/%s", own_folder, installed_folder, name);
    char *found = realpath(beside, NULL);
    if (!found && !(found = realpath(installed, NULL)))
        error_set(error, "%s is neither in %s nor in %s/%s; build or install tare again", name,
                  own_folder, own_folder, installed_folder);
    return found;
}

char *companion_program(const char *name, struct error *error)
{
    return find(name, TARE_BIN_TO_LIBEXEC, error);
}

char *companion_library(const char *name, struct error *error)
{
    return find(name, TARE_BIN_TO_LIB, error);
}
