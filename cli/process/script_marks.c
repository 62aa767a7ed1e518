/* The idioms by which a script looks at a status, or passes over it. */
#include "process/script_marks.h"

#include <ctype.h>

#include "util/text.h"

void marks_before_pipe(struct steps steps, const char *source, struct span next)
{
    bool is_logged = text_starts_with(next.start, "tee ") && !strstr(source, "pipefail");
    bool is_cut_short =
        pattern_find(PATTERN("\\A(?:head\\b|sed '?\\d++q|grep -\\w*[qm])"), next, NULL);
    VECTOR_EACH (step, &steps) {
        step->is_logged |= is_logged && !step->is_piped;
        step->is_piped = true;
        step->is_cut_short |= is_cut_short;
    }
}

/* What stands before || has its failure handled; `|| exit` sees only the last status. */
void marks_before_chain(struct steps steps, bool is_or, struct span next)
{
    bool exits = pattern_find(PATTERN("\\A(?:(?:\\{[^}]*\\s)?exit(?! 0)|die|fail)\\b"), next, NULL);
    /* As a loop that tries again until a step succeeds. */
    bool leaves =
        pattern_find(PATTERN("\\A(?:\\{[^}]*\\s)?(?:break|continue|return|exit 0)\\b"), next, NULL);
    VECTOR_EACH (step, &steps) {
        bool is_unseen = step->is_piped || step->is_passed_over;
        step->is_tested |= !is_or && !is_unseen;
        step->is_unwatched |= is_or ? !(exits && is_unseen) : leaves;
    }
}

/* As in `status=$?`, where nothing uses that variable and no other text is run that might. */
static bool is_saved_and_forgotten(const char *source, struct span next)
{
    struct match found;
    if (!pattern_find(PATTERN("\\A(\\w++)=\\$\\?"), next, &found))
        return false;
    struct span name = found.groups[1];
    for (const char *at = source; (at = memmem(at, strlen(at), name.start, name.length)); at++)
        if (!text_starts_with(at + name.length, "=$?") &&
            !isalnum((unsigned char)at[name.length]) &&
            (at == source || !isalnum((unsigned char)at[-1])))
            return false;
    return !pattern_find(PATTERN("(?:^|[;&])\\s*+(?:\\.|source|eval|set -a)[\\s;]"),
                         SPAN_OF(source), NULL);
}

void marks_in_list(struct steps steps, const char *source, struct span next, bool is_detached,
                   bool is_at_end)
{
    /* As in `step; status=$?`, `step; echo $?` and `step; true`. */
    bool is_read = pattern_find(PATTERN("\\A[^\\n;]*\\$\\{?\\?"), next, NULL);
    is_read &= !is_saved_and_forgotten(source, next);
    bool is_printed =
        is_read &&
        pattern_find(PATTERN("\\A(?:echo|printf) (?:[^\\n;>|{]|>&2)*+(?:$|;)"), next, NULL);
    bool is_waived = pattern_find(PATTERN("\\A(?:true|:|exit 0)[ \\t]*+(?:$|[;)`])"), next, NULL);
    VECTOR_EACH (step, &steps) {
        step->is_detached |= is_detached;
        step->is_unwatched |= is_read && !is_printed && !step->is_piped;
        step->is_printed |= is_printed && !step->is_piped;
        step->is_passed_over |= !is_at_end;
        step->is_waived |= is_waived;
    }
}

/* The steps of functions are left alone if the script looks at how a call went. */
void marks_of_calls(struct script *script)
{
    bool handles_a_call = false;
    bool tests_a_call = false;
    VECTOR_EACH (step, &script->steps) {
        handles_a_call |=
            step->is_call && (step->is_unwatched || step->is_waived || step->is_printed);
        tests_a_call |= step->is_call && step->is_tested;
    }
    VECTOR_EACH (step, &script->steps) {
        step->is_unwatched |= step->is_call || (step->is_in_function && handles_a_call);
        step->is_tested |= step->is_in_function && tests_a_call;
    }
}
