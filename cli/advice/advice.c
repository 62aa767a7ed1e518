/* The words for what would settle an inconclusive verdict. */
#include "advice/advice.h"

#include "process/command_line.h"

void append_flag(struct buffer *out, const char *flag)
{
    size_t name = strcspn(flag, "=");
    buffer_printf(out, " --%.*s", (int)name, flag);
    if (flag[name])
        command_append_word(out, flag + name + 1);
}

char *describe_next_step(const struct next_step *step)
{
    struct buffer text = {0};
    buffer_append_text(&text, step->reason);
    if (step->continues || step->flags.count)
        buffer_append_text(&text,
                           step->continues ? ". Continue it with --resume" : ". Run it with");
    VECTOR_EACH (flag, &step->flags)
        append_flag(&text, *flag);
    return buffer_take(&text);
}

void list_advice(const struct verdict *verdict, struct text_list *advice)
{
    SCOPED(next_step) step = {0};
    if (next_step_of(verdict, &step))
        *vector_push(advice) =
            verdict->next_command ? copy_text(step.reason) : describe_next_step(&step);
    if (verdict->outcome != OUTCOME_INCONCLUSIVE || !verdict->contract->rule->pooled ||
        !verdict->undecided)
        return;
    bool has_summary = false;
    bool has_tail = false;
    VECTOR_EACH (cell, &verdict->cells) {
        VECTOR_EACH (result, &cell->results) {
            has_summary |= result->summary_only && result->status == STATUS_INCONCLUSIVE;
            has_tail |= result->statistic && result->status == STATUS_INCONCLUSIVE;
        }
    }
    text_list_add(advice, has_summary ? "Save the raw samples: a summary can't be tested"
                          : has_tail  ? "Take more samples on each side: a hundred for a .p90 or "
                                        "a mean, and a thousand for a .p99"
                                      : "Take more samples on each side, ten or more");
}
