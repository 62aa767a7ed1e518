/* The tables of a verdict that the Markdown and the HTML report share. */
#pragma once

#include "report/model/findings.h"
#include "report/model/sheet.h"

/* A row for each of the findings from `first` to before `end`. `marks` has the sign that
   opens the status of each concern. */
struct sheet findings_sheet(const struct verdict *verdict, const struct findings *findings,
                            size_t first, size_t end, const char *const *marks);

/* The `most` timers, and the `most` stages, whose time moved furthest. */
struct sheet leads_sheet(const struct verdict *verdict, size_t most);
