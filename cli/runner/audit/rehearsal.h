/* A rehearsal: one unmeasured trial, watched to learn which files it uses. */
#pragma once

#include "runner/lane/lane.h"
#include "runner/prepare/footprint.h"
#include "runner/prepare/prepared_run.h"

/* Adds what the workload and the services used, and reads every file's state. The footprint is
   observed only if the system allowed the watch and the trial succeeded; a trial that fails is no
   error here, since the timed ones will tell. */
enum step rehearse(const struct prepared_run *run, struct lane *lane, const struct slot *slot,
                   struct footprint *footprint, struct error *error);
