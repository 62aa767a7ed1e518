/* Copies the TARE_ variables, the directory and the program's name at load. */
#include "os/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/interpreters.h"
#include "os/self.h"

/* Empty for a constructor that runs before ours, which then gets the present values. */
static struct {
    char program[NAME_MAX + 1];
    char variables[2 * PATH_MAX]; /* NAME=VALUE, each with its NUL, then one more NUL */
    char directory[PATH_MAX];     /* only if TARE_DIR is relative */
} at_load;

static bool is_setting(const char *variable)
{
    return strncmp(variable, "TARE_", strlen("TARE_")) == 0;
}

static bool environment_has_settings(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (is_setting(*variable))
            return true;
    return false;
}

static const char *value_at_load(const char *name)
{
    size_t length = strlen(name);
    for (const char *variable = at_load.variables; *variable; variable += strlen(variable) + 1)
        if (strncmp(variable, name, length) == 0 && variable[length] == '=')
            return variable + length + 1;
    return NULL;
}

const char *setting_text(const char *name)
{
    const char *value = environment_has_settings() ? secure_getenv(name) : value_at_load(name);
    return value && *value ? value : NULL;
}

bool setting_is_on(const char *name)
{
    const char *value = setting_text(name);
    return value && strcmp(value, "1") == 0;
}

bool setting_base_directory(char *path, size_t size)
{
    if (!*at_load.directory)
        return getcwd(path, size) != NULL;
    return (size_t)snprintf(path, size, "%s", at_load.directory) < size;
}

const char *setting_program(void)
{
    const char *name = setting_text("TARE_PROGRAM");
    if (!name)
        name = *at_load.program ? at_load.program : program_invocation_short_name;
    return name && *name ? name : "unknown";
}

void setting_name_program(const char *name)
{
    snprintf(at_load.program, sizeof at_load.program, "%s", name);
}

static void note_variables(void)
{
    size_t used = 0;
    for (char **variable = environ; variable && *variable; variable++) {
        size_t size = is_setting(*variable) ? strlen(*variable) + 1 : 0;
        if (size < sizeof at_load.variables - used) {
            memcpy(at_load.variables + used, *variable, size);
            used += size;
        }
    }
}

__attribute__((constructor(101))) static void note_settings(void)
{
    int saved_errno = errno;
    const char *name = program_invocation_short_name;
    if (name && !*at_load.program &&
        !interpreted_name(name, at_load.program, sizeof at_load.program))
        setting_name_program(name);
    if (!self_is_privileged())
        note_variables();
    const char *folder = setting_text("TARE_DIR");
    if (folder && folder[0] != '/' && !getcwd(at_load.directory, sizeof at_load.directory))
        at_load.directory[0] = '\0';
    errno = saved_errno;
}
