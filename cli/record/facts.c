/* A record's provenance as a ledger's facts. */
#include "record/facts.h"

struct ledger_facts provenance_facts(const struct provenance *provenance)
{
    const struct host *host = provenance->hosts.count ? provenance->hosts.items : &(struct host){0};
    return (struct ledger_facts){
        .profile = provenance->profile,
        .box = host->box,
        .commit = provenance->subjects[SIDE_CANDIDATE].revision,
        .dirty = provenance->subjects[SIDE_CANDIDATE].dirty,
        .corpus = provenance->corpus.name,
        .corpus_sha256 = provenance->corpus.sha256,
        .corpus_bytes = provenance->corpus.size_bytes,
        .os = host->os,
        .architecture = host->architecture,
        .cpus = host->logical_cpus,
        .started_at = provenance->started_at,
    };
}
