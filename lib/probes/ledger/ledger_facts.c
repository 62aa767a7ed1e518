/* Measures a corpus, stamps a result, and says both in words. */
#include "probes/ledger/ledger_facts.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/utf8.h"

const char *ledger_why_smoke(const struct ledger_facts *facts)
{
    bool has_box = facts->box && *facts->box;
    if (!facts->corpus)
        return has_box ? "no corpus is named" : "no box or corpus is named";
    if (!has_box)
        return "no box is named";
    if (!facts->corpus_sha256)
        return "the corpus can't be read";
    return facts->corpus_bytes ? NULL : "the corpus is empty";
}

static void append_fact(struct buffer *out, const char *lead, const char *text)
{
    if (!text)
        return;
    buffer_append_text(out, lead);
    buffer_append_printable(out, text);
}

void ledger_facts_write(const struct ledger_facts *facts, struct buffer *out)
{
    const char *stamp = facts->stamp ? facts->stamp : ledger_stamp(facts);
    append_fact(out, "  ", stamp);
    append_fact(out, ": ", strcmp(stamp, "smoke") == 0 ? ledger_why_smoke(facts) : NULL);
    append_fact(out, "; box ", facts->box);
    append_fact(out, "; profile ", facts->profile);
    if (facts->commit && strspn(facts->commit, "0123456789abcdef") >= 40)
        buffer_printf(out, "; commit %.12s", facts->commit);
    else
        append_fact(out, "; commit ", facts->commit);
    append_fact(out, " ", facts->commit && facts->dirty ? "(dirty)" : NULL);
    if (facts->corpus_sha256) {
        append_fact(out, "\n  corpus ", facts->corpus);
        buffer_printf(out, ", %s, SHA-256 %.12s",
                      format_quantity((double)facts->corpus_bytes, UNIT_BYTES).text,
                      facts->corpus_sha256);
    }
    append_fact(out, "\n  ", facts->os);
    append_fact(out, " ", facts->architecture);
    if (facts->cpus)
        buffer_printf(out, ", %" PRIu64 " CPU%s", facts->cpus, facts->cpus == 1 ? "" : "s");
    append_fact(out, "; started ", facts->started_at);
    buffer_append_char(out, '\n');
}
