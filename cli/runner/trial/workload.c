/* Starts a workload's command on a lane. */
#include "runner/trial/workload.h"

#include "process/command_line.h"

/* The search waits until now, since a build, `prepare` or an earlier stage may make the program.
   For a stage, one that is not found is left for the shell to report. */
enum step workload_run(struct lane *lane, const struct wrapper *wrapper, struct job job,
                       bool use_shell, const char *stage, struct job_run *run, struct error *error)
{
    struct match found;
    if (pattern_find(
            PATTERN("\\A\\s*+(?:exec )?\\$\\{?([A-Za-z_]\\w*+)\\}?(?:\\s++\\d?[<>]\\S*+(?: "
                    "?[^\\s<>;|&]++)?)*+\\s*+\\z"),
            SPAN_OF(job.command), &found)) {
        OWNED char *name = copy_bytes(found.groups[1].start, found.groups[1].length);
        const char *value = text_pairs_get(job.environment, name);
        value = value ? value : getenv(name);
        if (!value || !*value) {
            error_set(error, "the command runs nothing, since $%s is empty or not set", name);
            return STEP_ERROR;
        }
    }
    SCOPED(text_list) words = {0};
    bool direct = !use_shell && command_split(job.command, &words);
    OWNED char *program = direct
                              ? command_find_program(words.items[0], job.folder,
                                                     text_pairs_get(job.environment, "PATH"), error)
                              : NULL;
    job.program = program;
    job.arguments = &words;
    enum step step = STEP_ERROR;
    if (!direct || program || stage)
        step = wrapper ? wrapper->run(wrapper->context, lane, job, stage, run, error)
                       : job_run(&lane->workload_launcher, job, run, error);
    return step;
}
