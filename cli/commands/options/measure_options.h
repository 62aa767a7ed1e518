/* What the commands that run trials share: their flags, and what follows a run. */
#pragma once

#include "commands/options/verdict_options.h"
#include "runner/runner.h"

/* For run, compare and gate. */
struct measure_options {
    struct flag_count rounds, min_rounds, max_rounds, warmup, seed, jobs;
    struct flag_duration max_time, timeout, hook_timeout;
    const char *cpus;
    const char *output;
    bool tree_rss;
    bool allow_same;
    bool show_output;
    bool heap;
    bool lockstep;
    bool where, no_where;
    struct run_labels labels;
};
extern const struct flag measure_flags[];
extern const struct flag pairing_flags[]; /* for those that compare two sides */

/* For run and compare, which have no contract file to say these. */
struct hook_options {
    struct text_list names, setup, prepare, conclude, teardown;
    const char *input;
};
extern const struct flag hook_flags[];

/* Whether any flag was given that is a part of the contract. */
bool measure_options_change_contract(const struct measure_options *options);

/* Puts the flags into a contract that has its cells. */
bool measure_options_apply(const struct measure_options *options, struct contract *contract,
                           struct error *error);

/* A request for the contract with --seed and --show-output in it. With `json`, standard output
   is not for the commands. */
struct run_request measure_options_request(const struct measure_options *options,
                                           const struct contract *contract, bool json);

/* Refuses a hook or name that is given neither once nor once for each of `count` commands. */
bool hook_options_check(const struct hook_options *options, size_t count, struct error *error);

/* Gives the cell the hooks of the command at `index`. */
void hook_options_apply(const struct hook_options *options, size_t index,
                        struct contract_cell *cell);

/* The index for a cell whose sides run the first command and the second. */
#define BOTH_SIDES SIZE_MAX

/* Runs the request and saves the record to --output, which is checked first. */
bool measure(const struct measure_options *options, const struct run_request *request,
             struct record *record, struct error *error);

/* Gives `code`, unless --output could not be written or the run was
   interrupted: tare then dies of that signal. */
enum exit_code measure_conclude(enum exit_code code, struct error *error);
