/* A result's provenance, as a program's own ledger and the tool both take it and show it. */
#ifndef TARE_PROBES_LEDGER_LEDGER_FACTS_H
#define TARE_PROBES_LEDGER_LEDGER_FACTS_H

#include "base/buffer.h"
#include "os/files.h"

/* The commit of the working directory; false where git is missing or knows none. Between
   own_allocations_begin and _end. */
enum { GIT_ANSWER_SIZE = 128 };
bool ledger_ask_git(char commit[GIT_ANSWER_SIZE], bool *dirty);

/* Texts are NULL and numbers 0 where they are unknown. */
struct ledger_facts {
    const char *stamp; /* NULL for the one that the rest gives */
    const char *profile, *box;
    const char *commit;
    bool dirty;
    const char *corpus, *corpus_sha256;
    uint64_t corpus_bytes;
    const char *os, *architecture;
    uint64_t cpus;
    const char *started_at;
};

/* NULL for a result that is `measured`; else why it is `smoke`. */
const char *ledger_why_smoke(const struct ledger_facts *facts);

static inline const char *ledger_stamp(const struct ledger_facts *facts)
{
    return ledger_why_smoke(facts) ? "smoke" : "measured";
}

/* Two or three lines, the first with the stamp. */
void ledger_facts_write(const struct ledger_facts *facts, struct buffer *out);

#endif
