/* Stamps a result, and says its provenance in words. */
#include "provenance/stamp.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/utf8.h"

static const struct host *first_host(const struct provenance *provenance)
{
    static const struct host unknown;
    return provenance->hosts.count ? provenance->hosts.items : &unknown;
}

const char *provenance_why_smoke(const struct provenance *provenance)
{
    const struct host *host = first_host(provenance);
    bool has_box = host->box && *host->box;
    if (!provenance->corpus.name)
        return has_box ? "no corpus is named" : "no box or corpus is named";
    if (!has_box)
        return "no box is named";
    if (!provenance->corpus.sha256)
        return "the corpus can't be read";
    return provenance->corpus.size_bytes ? NULL : "the corpus is empty";
}

static void append_fact(struct buffer *out, const char *lead, const char *text)
{
    if (!text)
        return;
    buffer_append_text(out, lead);
    buffer_append_printable(out, text);
}

void provenance_write_text(const struct provenance *provenance, struct buffer *out)
{
    const char *stamp = provenance->stamp;
    const struct host *host = first_host(provenance);
    const struct subject *subject = &provenance->subjects[SIDE_CANDIDATE];
    append_fact(out, "  ", stamp);
    append_fact(out, ": ", strcmp(stamp, "smoke") == 0 ? provenance_why_smoke(provenance) : NULL);
    append_fact(out, "; box ", host->box);
    append_fact(out, "; profile ", provenance->profile);
    if (subject->revision && strspn(subject->revision, "0123456789abcdef") >= 40)
        buffer_printf(out, "; commit %.12s", subject->revision);
    else
        append_fact(out, "; commit ", subject->revision);
    append_fact(out, " ", subject->revision && subject->dirty ? "(dirty)" : NULL);
    if (provenance->corpus.sha256) {
        append_fact(out, "\n  corpus ", provenance->corpus.name);
        buffer_printf(out, ", %s, SHA-256 %.12s",
                      format_quantity((double)provenance->corpus.size_bytes, UNIT_BYTES).text,
                      provenance->corpus.sha256);
    }
    append_fact(out, "\n  ", host->os);
    append_fact(out, " ", host->architecture);
    if (host->logical_cpus)
        buffer_printf(out, ", %" PRIu64 " CPU%s", host->logical_cpus,
                      host->logical_cpus == 1 ? "" : "s");
    append_fact(out, "; started ", provenance->started_at);
    buffer_append_char(out, '\n');
}
