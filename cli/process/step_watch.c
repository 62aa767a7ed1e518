/* Watches the steps of a job's script. */
#include "process/step_watch.h"

#include <stdatomic.h>
#include <unistd.h>

#include "process/command_line.h"
#include "util/file.h"

enum { MOST_SCRIPT_BYTES = 1 << 20 };

/* Which word is the script of a shell's -c, or 0. */
static size_t find_script(const struct text_list *words)
{
    SCOPED(buffer) start = {0};
    for (size_t i = 0; i + 1 < words->count; i++) {
        buffer_printf(&start, "%s ", words->items[i]);
        if (*words->items[i] == '-' && *words->items[i + 1] != '-' &&
            pattern_find(PATTERN(SHELL_C "\\z"), SPAN_OF(buffer_text(&start)), NULL))
            return i + 1;
    }
    return 0;
}

void step_watch_begin(struct step_watch *watch, struct job *job, const char *folder)
{
    static atomic_uint serial;
    watch->job = *job;
    watch->report = format_text("%s/steps-%u", folder, serial++);
    const struct text_list *words = job->program ? job->arguments : &watch->words;
    bool is_plain = job->program || command_split(job->command, &watch->words);
    size_t script = is_plain ? find_script(words) : 0;
    if (!is_plain) {
        watch->command = script_watch(&watch->script, job->command, watch->report);
    } else if (script) {
        OWNED char *inner = script_watch(&watch->script, words->items[script], watch->report);
        struct buffer whole = {0};
        for (size_t i = 0; inner && i < words->count; i++) {
            text_list_add(&watch->arguments, i == script ? inner : words->items[i]);
            command_append_word(&whole, watch->arguments.items[i]);
        }
        watch->command = inner ? buffer_take(&whole) : NULL;
        job->arguments = inner ? &watch->arguments : job->arguments;
    }
    job->command = watch->command ? watch->command : job->command;
}

/* Whether the text has the program as a step whose failure nothing looks at. */
static bool has_untested_step(const char *text, struct span program, bool must_be_detached)
{
    SCOPED(script) script = {.source = text};
    OWNED char *name = copy_bytes(program.start, program.length);
    (void)script_parse(&script);
    VECTOR_EACH (step, &script.steps)
        if (!step->is_unwatched && (step->is_detached || !must_be_detached) &&
            text_starts_with(step->text.start, name))
            return true;
    return false;
}

/* A script in a file is run as it is, and so are some steps in the background, but the shell says
   when it finds no program. */
static int find_missing_program(const struct step_watch *watch, const char *errors,
                                struct buffer *where)
{
    struct match found;
    for (const char *rest = errors;
         watch->script.care != SCRIPT_UNWATCHED &&
         pattern_find(PATTERN("^([^:\\n]++): (?:line )?\\d++: ([^:\\n]++): (?:(?:command )?not "
                              "found|No such file or directory|Permission denied)$"),
                      SPAN_OF(rest), &found);
         rest = found.groups[0].start + found.groups[0].length) {
        const char *folder = *found.groups[1].start == '/' ? ""
                             : watch->job.folder           ? watch->job.folder
                                                           : ".";
        OWNED char *path =
            format_text("%s/%.*s", folder, (int)found.groups[1].length, found.groups[1].start);
        SCOPED(buffer) text = {0};
        struct error ignored;
        bool is_own = watch->script.source &&
                      pattern_find(PATTERN("\\A(?:\\S*/)?(?:ba|da)?sh\\z"), found.groups[1], NULL);
        if (is_own)
            buffer_append_text(&text, watch->script.source);
        else if (!file_read(path, MOST_SCRIPT_BYTES, &text, &ignored))
            continue;
        if (!has_untested_step(buffer_text(&text), found.groups[2], is_own))
            continue;
        buffer_printf(where, "\"%.*s\" in %.*s", (int)found.groups[2].length, found.groups[2].start,
                      (int)found.groups[1].length, found.groups[1].start);
        return STATUS_NOT_FOUND;
    }
    return 0;
}

/* find exits with 0 all the same. */
static int find_missing_exec(const struct step_watch *watch, const char *errors,
                             struct buffer *where)
{
    struct match found;
    if (watch->script.care == SCRIPT_UNWATCHED || !watch->job.command ||
        !pattern_find(PATTERN("^find: (?:'|\\xe2\\x80\\x98)([-\\w./]++).*: No such file"),
                      SPAN_OF(errors), &found))
        return 0;
    OWNED char *step =
        format_text("-exec %.*s ", (int)found.groups[1].length, found.groups[1].start);
    if (!strstr(watch->job.command, step))
        return 0;
    buffer_printf(where, "\"%s...\"", step);
    return STATUS_NOT_FOUND;
}

int step_watch_end(const struct step_watch *watch, const char *errors, struct buffer *where)
{
    SCOPED(buffer) report = {0};
    struct error ignored;
    int status = 0;
    if (watch->command && file_read(watch->report, MOST_FILE_BYTES, &report, &ignored)) {
        (void)unlink(watch->report);
        status = script_find_broken(&watch->script, buffer_text(&report), errors, where);
    }
    bool may_miss =
        strstr(errors, "not found") || strstr(errors, "No such") || strstr(errors, "denied");
    status = status || !may_miss ? status : find_missing_exec(watch, errors, where);
    return status || !may_miss ? status : find_missing_program(watch, errors, where);
}

void step_watch_free(struct step_watch *watch)
{
    script_free(&watch->script);
    free(watch->report);
    free(watch->command);
    text_list_free(&watch->words);
    text_list_free(&watch->arguments);
}
