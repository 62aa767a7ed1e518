/* Marks steps by what their script does with their exit status. `next` is the text after them. */
#pragma once

#include "process/script.h"

struct steps VECTOR_OF(struct script_step);

void marks_before_pipe(struct steps steps, const char *source, struct span next);
void marks_before_chain(struct steps steps, bool is_or, struct span next);
void marks_in_list(struct steps steps, const char *source, struct span next, bool is_detached,
                   bool is_at_end);

/* Once the whole script is parsed. */
void marks_of_calls(struct script *script);
