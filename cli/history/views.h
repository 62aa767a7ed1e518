/* The history as text, JSON and HTML. */
#pragma once

#include "history/analysis.h"
#include "report/model/sheet.h"

void runs_write_text(const struct past *past, const struct selection *selection,
                     struct buffer *out);
void runs_write_json(const struct past *past, const struct selection *selection,
                     struct buffer *out);

/* A line with a sparkline for each series; for a single one, its shifts and last runs too. */
void trends_write_text(const struct analyses *analyses, struct buffer *out);
void trends_write_json(const struct analyses *analyses, struct buffer *out);
void trends_write_html(const struct analyses *analyses, struct buffer *out);

void changes_write_text(const struct analyses *analyses, struct buffer *out);
void changes_write_markdown(const struct analyses *analyses, struct buffer *page);
void changes_write_json(const struct analyses *analyses, struct buffer *out);

/* What the text and the pages share. */

/* Where the series from `first` on that share a machine and a branch end. */
size_t end_of_group(const struct analyses *analyses, size_t first);
/* "Machine bench-1, branch main"; the caller frees these texts. */
char *describe_group(const struct trend *trend);
/* "2 lasting shifts in 12 series" */
char *describe_changes(const struct analyses *analyses);

/* The shifts, and the clear drifts, of `count` series. */
struct sheet shifts_sheet(const struct analysis *analyses, size_t count);
struct sheet drifts_sheet(const struct analysis *analyses, size_t count);
/* Of those, one command for each cell and pair of revisions. Each is one printable line. */
struct text_list list_bisect_commands(const struct analysis *analyses, size_t count);
/* The last `most` runs of a series. */
struct sheet points_sheet(const struct analysis *analysis, size_t most);
