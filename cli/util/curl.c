/* Finds libcurl's functions. */
#include "util/curl.h"

#include <dlfcn.h>

static bool find(void *library, const char *name, void *slot)
{
    void *function = dlsym(library, name);
    memcpy(slot, (const void *)&function, sizeof function);
    return function;
}

const struct curl_calls *curl_load(struct error *error)
{
    static struct curl_calls calls;
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
#define FIND(name) &&find(library, "curl_" #name, (void *)&calls.name)
    if (library CURL_CALLS(FIND))
        return &calls;
    error_set(error, "this needs libcurl 7.68 or later: %s", dlerror());
    return NULL;
}
