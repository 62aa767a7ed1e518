/* Writes a gate's run directory as the run goes, and picks it up again for --resume. */
#pragma once

#include "contract/slot.h"
#include "record/record.h"

/* The record's settings that hold executables' digests start with this. */
#define EXECUTABLE_SETTING "sha256."

/* All zero stands for a run without a directory, for which the calls below do nothing. */
struct journal {
    const char *directory;
    int lock;
    char *worktrees;    /* a folder outside the checkout, the same for a resumed run */
    bool resumes;       /* an earlier run got as far as its first trial */
    size_t saved_notes; /* how many warnings and settings start.json has */
};

/* Takes a directory, which must be new, empty or, with `resume`, this contract's,
   and copies the contract into it. The caller closes the journal even after a failure. */
bool journal_open(struct journal *journal, const char *directory, bool resume,
                  const struct contract *contract, struct error *error);

#define JOURNAL_SOURCES "sources.txt"

/* When the directory's first run began, in Unix seconds; NaN if there is no directory. */
double journal_began_at(const struct journal *journal);

/* Saves all of the record but its trials, before the first of this sitting. */
bool journal_start(struct journal *journal, const struct record *record, struct error *error);

/* Before that, for --resume: refuses an earlier run on another host or of other executables than
   the record's, drops its half-done pairs, and replaces the record and the position with its own.
 */
bool journal_resume(struct journal *journal, const struct contract *contract, bool seed_was_given,
                    struct record *record, struct run_position *position, struct error *error);

/* The refusals of journal_resume. */
bool journal_check_same_run(bool seed_was_given, const struct record *earlier,
                            const struct record *now, struct error *error);

/* Sets `*folder` to a fresh folder for the trial, which the caller frees, or to NULL if
   nothing is kept of it. */
bool journal_begin_trial(const struct journal *journal, const struct contract *contract,
                         const struct slot *slot, char **folder, struct error *error);

/* A file in that folder to append to and read back; an unnamed one if `folder` is NULL. */
int journal_open_log(const char *folder, const char *name, struct error *error);

/* A file in that folder. */
bool journal_keep(const char *folder, const char *name, const char *text, struct error *error);

/* Commits the record's trials from `first` on, by one rename. */
bool journal_commit(struct journal *journal, const char *folder, const struct record *record,
                    size_t first, struct error *error);

/* Adds the trials that were committed in that folder, with all their metrics. */
bool journal_read_trial(const char *folder, struct record *record, struct error *error);

/* `discard` empties the directory again, for a run that failed before it had any trial. */
void journal_close(struct journal *journal, bool discard);

/* ---- For the rest of this folder ---- */

#define JOURNAL_START "start.json"
#define JOURNAL_TRIAL "trial.json"

/* The caller frees it. */
char *journal_trial_folder(const struct journal *journal, const struct contract *contract,
                           const struct slot *slot);

void journal_remove(const struct journal *journal, const char *name);
