/* A backend of the program's own is in the segment as a record named "NUMBER NAME". */
#include "probes/engine/engine_backends.h"

#include <stdio.h>

#include "instruments/library.h"
#include "instruments/probe_record.h"

enum { BACKEND_NAME_LIMIT = 31 };

const char *backend_names[BACKEND_COUNT] = {"cpu", "cuda", "metal", "opencl", "cpu_simd"};

static bool is_good_name(const char *name)
{
    size_t length = name ? strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") : 0;
    return length > 0 && length <= BACKEND_NAME_LIMIT && !name[length];
}

size_t backend_number(const char *name)
{
    static char texts[BACKEND_COUNT][BACKEND_NAME_LIMIT + 1];
    if (!is_good_name(name) || !library_lock())
        return BACKEND_COUNT;
    size_t number = 0;
    while (number < BACKEND_COUNT &&
           (backend_names[number] ? strcmp(backend_names[number], name) != 0
                                  : number < FIRST_NAMED_BACKEND))
        number++;
    if (number < BACKEND_COUNT && !backend_names[number])
        STORE_RELEASE(&backend_names[number], memcpy(texts[number], name, strlen(name)));
    library_unlock();
    return number;
}

/* Two threads may both make the record, which does no harm. */
static bool publish_name(size_t number)
{
    static struct probe_record_type type = {ENGINE_PROBE_NAME, PART_BACKEND, .word_count = 1};
    static bool published[BACKEND_COUNT];
    if (number < FIRST_NAMED_BACKEND || LOAD_ACQUIRE(&published[number]))
        return true;
    char text[BACKEND_NAME_LIMIT + 32];
    snprintf(text, sizeof text, "%zu %s", number, backend_names[number]);
    if (!probe_record_new(&type, text))
        return false;
    STORE_RELEASE(&published[number], true);
    return true;
}

tare_backend tare_backend_new(const char *name)
{
    size_t number = backend_number(name);
    if (!is_good_name(name))
        library_fail("a backend's name has 1 to %d of a-z, 0-9, _ and -", BACKEND_NAME_LIMIT);
    else if (number == BACKEND_COUNT)
        library_fail_as(TARE_ERROR_LIMIT, "a process has at most %d backends of its own",
                        BACKEND_COUNT - FIRST_NAMED_BACKEND);
    else if (publish_name(number))
        return (tare_backend)number;
    return TARE_BACKEND_INVALID;
}

const char *tare_backend_name(tare_backend backend)
{
    return (unsigned)backend < BACKEND_COUNT ? LOAD_ACQUIRE(&backend_names[backend]) : NULL;
}
