/* The two trials of a pair, in lockstep or one after the other. */
#pragma once

#include "runner/trial/trial.h"

/* Runs a pair as the contract says, and keeps nothing of it but `outcomes`, which the caller frees
   whatever the result. Gives the graver of the two results. In lockstep the second order's wrapper
   is called on another thread, with the lane's twin, while the first runs. */
enum step pair_run(const struct prepared_run *run, struct lane *lane,
                   const struct trial_order orders[SIDE_COUNT],
                   struct trial_outcome outcomes[SIDE_COUNT], struct error *error);

/* A lockstep pair that is to be kept. With `controls` a plain pair follows, and becomes the
   outcomes' `control`. If the pair fails and a plain one does not, the sides got in each other's
   way, which is no fault of the candidate's: that is an error. */
enum step pair_run_checked(const struct prepared_run *run, struct lane *lane,
                           const struct trial_order orders[SIDE_COUNT], bool controls,
                           struct trial_outcome outcomes[SIDE_COUNT], struct error *error);
