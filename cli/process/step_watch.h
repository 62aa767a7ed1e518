/* Watches the steps of a job's script, and tells afterwards which one broke. */
#pragma once

#include "os/launcher.h"
#include "process/script.h"

/* Set what the script asks for and leave the rest zero. */
struct step_watch {
    struct script script;
    struct job job; /* as it was given */
    char *report, *command;
    struct text_list words, arguments;
};

/* Changes the job to report into `folder`. The job then points into the watch. */
void step_watch_begin(struct step_watch *watch, struct job *job, const char *folder);

/* As script_find_broken. */
int step_watch_end(const struct step_watch *watch, const char *errors, struct buffer *where);

void step_watch_free(struct step_watch *watch);
