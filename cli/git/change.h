/* What a change says about its own gate: its edits to the contract, and its trailers. Both do
   nothing where the reference is no git revision, or one that the run will refuse. */
#pragma once

#include "contract/contract.h"

/* Notes how the contract differs from its `file`, a real path, as that was at `revision`, and with
   `defer` takes that one in its place. If that lay elsewhere, `*folder` becomes the folder to run
   it in. Gives whether the contract is no longer what its bytes say. */
bool change_check_contract(char **folder, const char *file, const char *revision, bool defer,
                           struct contract *contract);

/* Adds an acceptance for each `Tare-Accept:` line in the messages of the commits that
   `candidate` (HEAD if NULL) has and `revision` lacks, unless they are spent. Gives whether there
   was one. */
bool change_take_trailers(const char *folder, const char *revision, const char *candidate,
                          struct contract *contract);
