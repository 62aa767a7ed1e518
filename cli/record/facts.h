/* A record's provenance as the facts from which its stamp, measured or smoke, follows. */
#ifndef TARE_RECORD_FACTS_H
#define TARE_RECORD_FACTS_H

#include "probes/ledger/ledger_facts.h"
#include "record/provenance.h"

/* Points into the provenance. */
struct ledger_facts provenance_facts(const struct provenance *provenance);

#endif
