/* Which steps of a script may fail, and the script that reports those that do. */
#include "process/script.h"

#include <signal.h>

#include "process/command_line.h"

enum { SIGNALLED = 128, ANY_STATUS = STATUS_CANNOT_RUN - 1, QUOTED_BYTES = 100 };

enum { XARGS_COMMAND_FAILED = 123, GIT_FATAL = 128 };

#define END "\\\\?[\"']?(?![^\\s<>])"
#define MAKE_OPTIONS "(?: -[Cfj] \\S++| -\\S++| \\w++=\\S*+)*"
#define REFUSAL "(?:Permission denied|Read-only|No space|Not a directory)"
#define SEARCH "(?:[efz]?grep|[bx]zgrep|rg|ag|git(?: -[Cc] \\S++| --\\S++)*+ (?:grep|diff))"

/* As in `G=grep; $G`. */
static bool is_search_by_variable(const struct script *script, struct span step)
{
    struct match used;
    if (!pattern_find(PATTERN(PROGRAM "\\$\\{?(\\w++)"), step, &used))
        return false;
    struct match set;
    for (const char *rest = script->source;
         pattern_find(PATTERN("(\\w++)=[\"']?(?:\\S*/)?" SEARCH "\\b"), SPAN_OF(rest), &set);
         rest = set.groups[0].start + set.groups[0].length)
        if (set.groups[1].length == used.groups[1].length &&
            memcmp(set.groups[1].start, used.groups[1].start, used.groups[1].length) == 0)
            return true;
    return false;
}

/* The highest exit status with which the step has done what it was written for. */
static int most_status(const struct script *script, struct span step)
{
    bool answers =
        is_search_by_variable(script, step) ||
        pattern_find(PATTERN(PROGRAM "(?:" SEARCH
                                     "|pgrep|pidof|diff|cmp|test|\\[|expr|let|read|which|getopts|"
                                     "printenv|getent|git config|git "
                                     "(?:symbolic-ref|rev-parse|show-ref).* (?:-q|--quiet)|"
                                     "pkg-config --exists|"
                                     "shopt|tty|mountpoint|jq -e|find\\b.* -exec " SEARCH
                                     "|\\$\\{?\\w*(?i:grep|diff)\\w*+\\}?)" END),
                     step, NULL);
    /* A listing of files that may not be there: ls gives 2 for a pattern that fits none. */
    if (pattern_find(PATTERN(PROGRAM "ls\\s.*[*?]"), step, NULL))
        return 2;
    bool tidies = pattern_find(
        PATTERN(PROGRAM
                "(?:rm|rmdir|mkdir|mkfifo|ln -s|unlink|kill|pkill|killall|fuser|umount|dropdb|"
                "ulimit|sysctl|make" MAKE_OPTIONS " (?:dist)?clean" MAKE_OPTIONS
                "(?=\\s*+(?:\\z|\\d*[<>&]))|"
                "(?:docker|podman|kubectl|systemctl)"
                "\\b.* (?:rmi?|stop|kill|down|delete)\\b.*)" END),
        step, NULL);
    bool is_quiet =
        pattern_find(PATTERN("[2&]> ?/dev/null|>/dev/null 2>&1|> /dev/null 2>&1"), step, NULL);
    bool is_hushed =
        is_quiet &&
        (script->care == SCRIPT_SETS_UP ||
         pattern_find(PATTERN(PROGRAM "(?:cat|cd|ls|stat|find|du|readlink|[ef]?grep|mv|cp|ln|tee|"
                                      "chmod|chown|unalias|nproc|getconf|pkg-config)" END),
                      step, NULL));
    if (pattern_find(PATTERN("\\A(?:command -[vV]|type|hash)" END), step, NULL))
        return STATUS_NOT_FOUND;
    /* As a build asks for its version where there may be no tag or repository. */
    if (is_quiet &&
        pattern_find(PATTERN(PROGRAM "git (?:describe|rev-parse|symbolic-ref|log|config)" END),
                     step, NULL))
        return GIT_FATAL;
    return tidies || is_hushed ? ANY_STATUS : answers;
}

bool script_opts_out(const char *source)
{
    return pattern_find(PATTERN("\\bset \\+e\\b|PIPESTATUS"), SPAN_OF(source), NULL);
}

bool script_takes_status(const char *program, int status)
{
    return status <= most_status(&(struct script){.source = ""}, SPAN_OF(program));
}

/* Whatever comes after it, this step's failure is the script's. */
static bool is_plain(const struct script_step *step)
{
    return !step->most_status && !step->is_tested && !step->is_piped && !step->is_detached &&
           !step->is_waived && !step->is_printed && !step->holds_steps &&
           !pattern_find(PATTERN(PROGRAM "(?:timeout|wait)" END), step->text, NULL);
}

struct insertion {
    const char *at;
    const struct script_step *step;
    bool is_end;
};

static int compare_insertions(const void *left, const void *right)
{
    const struct insertion *a = left;
    const struct insertion *b = right;
    return (a->at > b->at) - (a->at < b->at);
}

/* What goes after a step. An inner shell lacks the outer one's function. */
static void append_report(struct buffer *out, const struct script *script,
                          const struct script_step *step, const char *report)
{
    size_t index = (size_t)(step - script->steps.items);
    bool stops = !script->goes_on && is_plain(step);
    SCOPED(buffer) text = {0};
    /* The && keeps `set -e` from seeing a failure that it has already let pass. */
    const char *status = step->holds_steps ? "$tare_status" : "$?";
    const char *end = step->holds_steps ? " && :" : "";
    buffer_append_text(&text,
                       step->holds_steps ? "; tare_status=$?; [ $tare_status = 0 ] ||" : " ||");
    if (*step->quotes) {
        buffer_printf(&text, " (s=%s; echo %zu $s >>", status, index);
        command_append_word(&text, report);
        buffer_printf(&text, "; exit $s)%s; }", stops ? " || exit" : end);
    } else {
        buffer_printf(&text, " tare_step %zu %s%s; }", index, status, stops ? " stop" : end);
    }
    for (const char *quote = step->quotes; *quote; quote++) {
        OWNED char *plain = buffer_take(&text);
        const char *special = *quote == '"' ? "\"$`\\" : *quote == '<' ? "$`\\" : "";
        for (const char *at = plain; *at; at++) {
            if (*at == '\'' && *quote == '\'')
                buffer_append_text(&text, "'\\'");
            else if (strchr(special, *at))
                buffer_append_char(&text, '\\');
            buffer_append_char(&text, *at);
        }
    }
    buffer_append(out, text.data, text.length);
}

/* A shell around a step in the background takes its place as $!. That is harmless where the script
   only waits for it, and does not look at how it ended. */
static bool needs_own_jobs(const char *source)
{
    return pattern_find(
               PATTERN("kill|\\bjobs\\b|\\bwait\\b[^\\n;]*(?:\\|\\||&&|[\\n;][^\\n;]*\\$\\?)|"
                       "(?:if|while|until|!) wait\\b"),
               SPAN_OF(source), NULL) ||
           (pattern_find(PATTERN("\\$\\{?!"), SPAN_OF(source), NULL) &&
            (!strstr(source, "wait") ||
             pattern_find(
                 PATTERN(
                     "\\bproc/|\\bps\\b|(?:-\\w*p|pid)[ =]\"?\\$(?!!)|(?:echo|printf).*\\$\\{?!|"
                     "-\\w*p \"?\\$!"),
                 SPAN_OF(source), NULL)));
}

/* No line is added, so the shell's messages keep their numbers. A step that succeeds costs nothing,
   but for one more fork in a pipe. */
char *script_watch(struct script *script, const char *source, const char *report)
{
    script->source = source;
    if (script->care == SCRIPT_UNWATCHED || script_opts_out(source) || !script_parse(script))
        return NULL;
    bool needs_jobs = script->leaves_daemons || needs_own_jobs(source);
    OWNED VECTOR(struct insertion) insertions = {0};
    VECTOR_EACH (step, &script->steps) {
        if (step->is_unwatched || (step->is_detached && needs_jobs))
            continue;
        int most = most_status(script, step->verb);
        step->most_status = most > step->most_status ? most : step->most_status;
        *vector_push(&insertions) = (struct insertion){step->text.start, step, false};
        *vector_push(&insertions) =
            (struct insertion){step->text.start + step->text.length, step, true};
    }
    if (!insertions.count)
        return NULL;
    vector_sort(&insertions, compare_insertions);
    struct buffer out = {0};
    buffer_append_text(&out, "tare_step() { echo \"$1 $2\" >>");
    command_append_word(&out, report);
    buffer_append_text(&out, "; [ $# = 2 ] || exit \"$2\"; return \"$2\"; }; ");
    VECTOR_EACH (insertion, &insertions) {
        buffer_append(&out, source, (size_t)(insertion->at - source));
        source = insertion->at;
        if (insertion->is_end)
            append_report(&out, script, insertion->step, report);
        else
            buffer_append_text(&out, "{ ");
    }
    buffer_append_text(&out, source);
    return buffer_take(&out);
}

static bool is_broken(const struct script_step *step, int status, const char *errors)
{
    bool was_stopped = status == SIGNALLED + SIGTERM || status == SIGNALLED + SIGKILL ||
                       status == SIGNALLED + SIGINT || status == SIGNALLED + SIGHUP;
    if (step->is_shells_own)
        return !step->is_waived &&
               pattern_find(
                   PATTERN("^\\S*sh: (?:line )?\\d++: (?:cannot (?:open|create) |.*: " REFUSAL
                           "|.*: (?:No such file|Is a directory)|source: not found)"),
                   SPAN_OF(errors), NULL);
    /* Tidying may find its work done, but not impossible. */
    if (status <= step->most_status)
        return !step->is_waived && !step->is_tested &&
               pattern_find(PATTERN(PROGRAM "(?:mkdir|mkfifo|ln|rm)" END), step->verb, NULL) &&
               pattern_find(PATTERN("^(?:(?:mkdir|mkfifo|ln): .*: (?:No such file|" REFUSAL
                                    ")|rm: .*: " REFUSAL ")"),
                            SPAN_OF(errors), NULL);
    /* xargs has one status for a search that found nothing and for one that failed. */
    if (status == XARGS_COMMAND_FAILED &&
        pattern_find(PATTERN(PROGRAM "xargs\\b.* " SEARCH END), step->text, NULL))
        return pattern_find(PATTERN("^(?:\\w*grep|rg|fatal):"), SPAN_OF(errors), NULL);
    /* A program that can write no more may exit with 1, but has no other complaint. */
    if (step->is_cut_short && status == 1 &&
        (!*errors || pattern_find(PATTERN("2>"), step->text, NULL)))
        return false;
    if (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
        return true;
    if (step->is_waived)
        return false;
    if (pattern_find(PATTERN(PROGRAM "timeout" END), step->text, NULL) &&
        (status == 124 || was_stopped))
        return false;
    if (step->is_detached || pattern_find(PATTERN("\\Await" END), step->text, NULL))
        return !was_stopped && status != SIGNALLED + SIGPIPE;
    if (step->is_piped)
        return status != SIGNALLED + SIGPIPE &&
               !pattern_find(PATTERN("(?i:broken pipe)|EPIPE"), SPAN_OF(errors), NULL);
    if (step->is_printed)
        return *errors || status > SIGNALLED;
    /* Before &&, or from an eval of who knows what, a quiet 1 is a test's no. */
    return !(step->is_tested || step->holds_steps) || status != 1 || *errors ||
           pattern_find(PATTERN("(?s)\\A(?!.*/dev/null).*[2&]>"), step->text, NULL);
}

int script_find_broken(const struct script *script, const char *report, const char *errors,
                       struct buffer *where)
{
    for (char *end; *report; report = end + (*end != '\0')) {
        size_t index = strtoul(report, &end, 10);
        int status = (int)strtol(end, &end, 10);
        if (index >= script->steps.count || !is_broken(&script->steps.items[index], status, errors))
            continue;
        struct span text = script->steps.items[index].text;
        size_t line = 1;
        for (const char *at = script->source; at < text.start; at++)
            line += *at == '\n';
        size_t length = strcspn(text.start, "\n");
        length = length < text.length ? length : text.length;
        buffer_printf(where, "\"%.*s%s\"", (int)(length < QUOTED_BYTES ? length : QUOTED_BYTES),
                      text.start, length < text.length || length > QUOTED_BYTES ? "..." : "");
        if (line > 1 || strchr(text.start, '\n'))
            buffer_printf(where, " on line %zu", line);
        return status;
    }
    return 0;
}

void script_free(struct script *script)
{
    vector_free(&script->steps);
}
