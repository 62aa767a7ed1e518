/* Rewrites the command that ran, by the verdict's next step. */
#include "commands/options/next_command.h"

#include <unistd.h>

#include "advice/advice.h"
#include "process/command_line.h"

static bool is_named(const char *flag, const char *name)
{
    size_t length = strcspn(flag, "=");
    return length == strcspn(name, "=") && !strncmp(flag, name, length);
}

static const char *find_flag(const struct text_list *flags, const char *name)
{
    VECTOR_EACH (flag, flags)
        if (is_named(*flag, name))
            return *flag;
    return NULL;
}

/* A new run must not take an earlier one's place: run.json gives run-2.json. */
static char *unused_path(const char *path)
{
    int stem = (int)strlen(path) - (text_ends_with(path, ".json") ? (int)strlen(".json") : 0);
    const char *ending = path + stem;
    while (stem > 1 && path[stem - 1] == '/')
        stem--;
    char *unused = copy_text(path);
    for (unsigned copy = 2; access(unused, F_OK) == 0; copy++) {
        free(unused);
        unused = format_text("%.*s-%u%s", stem, path, copy, ending);
    }
    return unused;
}

void next_command_set(struct verdict *verdict, const char *command, const char *kept_by,
                      const struct arguments *arguments)
{
    SCOPED(next_step) step = {0};
    const struct text_list *given = &arguments->flags;
    if (!next_step_of(verdict, &step) || !(step.continues || step.flags.count ||
                                           (step.leaves_lockstep && find_flag(given, "lockstep"))))
        return;
    const char *kept = find_flag(given, kept_by);
    if (step.continues)
        text_list_add(&step.flags, "resume");
    /* A run that was not kept starts again, and this time is kept. */
    if (step.continues ? !kept : kept != NULL) {
        OWNED char *path = unused_path(kept ? strchr(kept, '=') + 1 : "tare-run.json");
        *vector_push(&step.flags) = format_text("%s=%s", kept_by, path);
    }
    struct buffer text = {0};
    buffer_printf(&text, "tare %s", command);
    VECTOR_EACH (flag, given) {
        /* --rounds is both limits, of which the lower stays. */
        OWNED char *least = is_named(*flag, "rounds") && find_flag(&step.flags, "max-rounds")
                                ? format_text("min-%s", *flag)
                                : NULL;
        if (!find_flag(&step.flags, is_named(*flag, "add-budget") ? "budget" : *flag) &&
            !(step.leaves_lockstep && is_named(*flag, "lockstep")))
            append_flag(&text, least ? least : *flag);
    }
    VECTOR_EACH (flag, &step.flags)
        append_flag(&text, *flag);
    for (size_t i = 0; i < arguments->count; i++) {
        buffer_append_text(&text, i == arguments->before_dashes ? " --" : "");
        command_append_word(&text, arguments->words[i]);
    }
    verdict->next_command = buffer_take(&text);
}
