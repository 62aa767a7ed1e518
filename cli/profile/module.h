/* The executables and shared libraries that stacks pass through, each opened once.

   An address in a module is as its own symbol table has it: the address in the running process,
   less the module's load bias (`dlpi_addr`, or a link map's `l_addr`). */
#pragma once

#include <elfutils/libdwfl.h>

#include "util/text.h"

struct named_range {
    uint64_t start, end;
    const char *name;
};
struct named_ranges VECTOR_OF(struct named_range);

struct module {
    char *path;
    const char *name; /* the file's, without its folder */
    uint32_t index;
    bool is_system; /* libc, or another library that came with the system */
    Dwfl *session;
    Dwfl_Module *file; /* NULL if it can't be read as ELF */
    Elf *elf;
    bool is_go;
    bool is_static;
    bool has_symbols; /* it was not stripped */
    bool has_listed_functions;
    struct named_ranges functions; /* by their starts */
};

/* Zero-initialise to use. One thread at a time may use it and its modules. */
struct modules {
    struct name_table keys;
    VECTOR(struct module *) list;
};

/* A file that was replaced since the last call is a new module. One that can't be read still
   gives a module, which has no symbols. */
struct module *modules_open(struct modules *modules, const char *path);

void modules_free(struct modules *modules);

/* The address of the byte at that offset in the file. */
uint64_t module_address_at(const struct module *module, uint64_t file_offset);

/* Where the function that holds `address` starts, by the table that unwinders search, which
   stripping leaves in place. Without one it gives `address`. */
uint64_t module_function_start(const struct module *module, uint64_t address);

/* The symbol of the function that holds `address`, or NULL. */
const char *module_symbol_at(struct module *module, uint64_t address);

/* False if the module has no such symbol. */
bool module_find_symbol(const struct module *module, const char *name, uint64_t *address,
                        uint64_t *size);
