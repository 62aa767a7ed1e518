/* Turns an address in a module into the functions that it lies in. */
#pragma once

#include "profile/module.h"
#include "record/profile.h"

/* Zero-initialise to use. It remembers each answer. One thread at a time may use it. */
struct symbolizer {
    struct modules modules;
    struct name_table texts, addresses, entries;
    VECTOR(struct frames) answers;    /* by `addresses` */
    VECTOR(struct frame) functions;   /* by `entries` of the debug information */
    VECTOR(struct scopes *) outlines; /* by module */
};

/* Appends the functions at an address in one of `symbolizer->modules`: those that were inlined
   there, from the innermost, and then the one that holds them. A return address must be made one
   less, to lie in its call. A function with no symbol is named like "libz.so.1+0x3a40". The frames'
   texts last as long as the symbolizer. */
void symbolize(struct symbolizer *symbolizer, const struct module *module, uint64_t address,
               struct frames *frames);

/* A copy that lasts as long as the symbolizer. */
const char *symbolizer_keep(struct symbolizer *symbolizer, const char *text);

void symbolizer_free(struct symbolizer *symbolizer);
