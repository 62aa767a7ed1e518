/* A ranking for a person to read. */
#pragma once

#include "judge/ranking.h"
#include "report/model/phrases.h"
#include "report/model/sheet.h"

/* "fastest", "2.3× slower (2.2–2.4)" or "no difference shown (0.98–1.03)". */
struct phrase phrase_rank(const struct ranking *ranking, const struct rank *rank);

/* Each command's time, CPU and memory, and its ratio to the fastest, with a footnote on how
   to read them. The sheet is empty, and the footnote unset, if there is no ranking. */
struct sheet ranking_sheet(const struct record *record, struct phrase *footnote);

void ranking_write_text(const struct record *record, struct buffer *out);
