/* A shard's own verdict. Judging its directory alone still fails for the missing trials. */
#include "runner/shard.h"

static void drop_others_rejections(const struct name_table *others, struct verdict *verdict)
{
    size_t kept = 0;
    VECTOR_EACH (rejection, &verdict->rejections) {
        if (name_table_find(others, rejection->cell, strlen(rejection->cell)) == NAME_NOT_FOUND)
            verdict->rejections.items[kept++] = *rejection;
        else
            free(rejection->reason);
    }
    verdict->rejections.count = kept;
}

void shard_narrow_verdict(struct shard shard, struct verdict *verdict)
{
    if (shard.count <= 1)
        return;
    const struct contract *contract = verdict->contract;
    struct name_table others = {0};
    for (size_t i = 0; i < contract->cells.count; i++)
        if (!shard_has_cell(shard, i))
            (void)name_table_intern(&others, contract->cells.items[i].id);
    drop_others_rejections(&others, verdict);
    verdict_decide(verdict);
    *vector_push(&verdict->warnings) = format_text(
        "this is shard %zu/%zu, with %zu of the %zu cells; for the gate's verdict, merge every "
        "shard and judge that: tare convert DIR... | tare judge -",
        shard.index, shard.count, contract->cells.count - others.entries.count,
        contract->cells.count);
    name_table_free(&others);
}
