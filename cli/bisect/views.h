/* What a search found, as text and as JSON. */
#pragma once

#include "bisect/outcome.h"

/* A line of progress, which the caller frees. */
char *describe_finding(struct workshop *workshop, enum finding_kind kind,
                       const struct comparison *comparison, size_t left);

void bisect_write_text(struct bisect_outcome *outcome, struct buffer *out);
void bisect_write_json(struct bisect_outcome *outcome, struct buffer *out);
