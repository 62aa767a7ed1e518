/* How far a run has got, on standard error: one line that is redrawn on a terminal, and a
   plain line now and then elsewhere. */
#pragma once

#include "judge/judge.h"
#include "runner/schedule/schedule.h"

struct progress {
    const struct schedule *schedule;
    bool redraws;
    bool line_is_drawn;
    bool has_estimated;
    double shown_at;
    struct buffer standing; /* of the last cell that was judged */
};

/* `shares_terminal` says that commands print there too. */
void progress_begin(struct progress *progress, const struct schedule *schedule,
                    bool shares_terminal);

/* Prints a line that stays. */
void progress_say(struct progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void progress_trial_starts(struct progress *progress, const struct slot *slot);

/* `standing` is NULL where there is no verdict to wait for. */
void progress_round_ended(struct progress *progress, size_t cell, const struct standing *standing);

void progress_end(struct progress *progress);
