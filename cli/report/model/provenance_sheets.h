/* What was measured, where and how, as tables. */
#pragma once

#include "record/record.h"
#include "report/model/sheet.h"

/* A row per fact, and a column per side. */
struct sheet subjects_sheet(const struct record *record);

/* The time, the design, the contract's digest, the hosts and the settings. */
struct sheet circumstances_sheet(const struct record *record);

/* The metrics that could not be measured, each with its reason. */
struct sheet absences_sheet(const struct record *record);

/* A side in a few words, as in "patched (3f2a91c0)", else its command; NULL if nothing is
   known of it. The caller frees these. */
char *describe_subject(const struct subject *subject);
/* "AMD EPYC, 2 CPUs, 7.76 GiB, Linux x86_64 6.1"; "" if nothing is known. */
char *describe_host(const struct host *host);

/* The length to show of a revision: eight digits of a full hash, and all of anything else. */
int revision_width(const char *revision);
