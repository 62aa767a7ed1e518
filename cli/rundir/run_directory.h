/* Assembles a run directory, which tare gate or a script wrote, into a record.
   docs/formats.md gives the layout. */
#pragma once

#include "contract/contract.h"
#include "record/record.h"

bool is_run_directory(const char *path);

/* Fills an empty record, which the caller frees even after a failure. */
bool run_directory_read(const char *path, struct record *record, struct error *error);

/* ---- The parts of that ---- */

/* Fills what the record lacks from provenance.env and host.env, and checks the digest. */
bool run_directory_read_provenance(const char *path, const struct contract *contract,
                                   struct record *record, struct error *error);

/* Fills in a trial from the files that a script left in its folder. What is wrong with them
   makes the trial a failed one. */
void run_directory_read_script_trial(const char *folder, bool krabka, struct record *record,
                                     struct trial *trial);
