/* What profiles say, for the text, Markdown and HTML reports. */
#pragma once

#include "judge/verdict.h"
#include "report/model/sheet.h"

/* The first `most` leads of that kind in each cell that gained, and fewer that lost. */
struct sheet profile_leads_sheet(const struct leads *leads, enum lead_kind kind, size_t most);

/* The same for a terminal, with each lead's callers on a line of their own. */
void profile_leads_write_text(const struct leads *leads, enum lead_kind kind, size_t most,
                              struct buffer *out);

/* A sentence for each of the verdict's profiles in which no function stands clear. */
void list_unclear_profiles(const struct verdict *verdict, struct text_list *sentences);

/* "Where the time goes", for a record of one side; nothing if it has no profile. */
void record_write_functions(const struct record *record, struct buffer *out);
struct sheet record_functions_sheet(const struct record *record);
