/* Where a contract comes from: a file, or flags that describe one cell. */
#pragma once

#include "commands/options/flag.h"
#include "contract/contract.h"

/* Reads a contract that can be run. The caller frees it even after a failure. */
bool contract_read_file(const char *path, struct contract *contract, struct error *error);

bool contract_is_piped(const char *path);

/* Where its commands run. A contract that comes through a pipe has the current folder. */
char *contract_folder(const char *path);

/* For a command that runs several benchmarks. */
struct suite_options {
    bool parse;
    const char *from;
    const char *by;
    const char *cells_from;
    const char *suite;
};
extern const struct flag suite_flags[];

void suite_options_apply(const struct suite_options *options, struct contract_cell *cell);
