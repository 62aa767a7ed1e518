/* The words for what would settle an inconclusive verdict. */
#pragma once

#include "advice/next_step.h"

/* Appends " --NAME VALUE" for a flag of a next step, quoted for the shell. */
void append_flag(struct buffer *out, const char *flag);

/* The step's reason, and the flags that it needs; the caller frees it. */
char *describe_next_step(const struct next_step *step);

/* One sentence or none. A report shows the verdict's `next_command` after it, if it has one. */
void list_advice(const struct verdict *verdict, struct text_list *advice);
