/* A shard's name and its own verdict. Judging its directory alone still fails for the missing
 * trials. */
#include "runner/schedule/shard.h"

bool shard_parse(const char *text, struct shard *shard, struct error *error)
{
    OWNED char *copy = copy_text(text);
    char *count_text = copy;
    const char *index_text = strsep(&count_text, "/");
    uint64_t index;
    uint64_t count;
    bool ok = count_text && parse_count(index_text, &index, error) &&
              parse_count(count_text, &count, error) && index >= 1 && index <= count;
    if (!ok)
        return fail(error, "--shard: \"%s\" is not I/N with I from 1 to N, as in 2/4", text);
    shard->index = index;
    shard->count = count;
    return true;
}

static bool shard_wants(struct shard shard, const char *id)
{
    if (!shard.only_cell)
        return true;
    OWNED char *own = format_text("%s/", id);
    OWNED char *wanted = format_text("%s/", shard.only_cell);
    return text_starts_with(own, wanted) || text_starts_with(wanted, own);
}

/* A listed benchmark goes by its whole id, its own name, or the cell that listed it. */
static bool is_chosen(const char *pattern, const struct contract_cell *cell)
{
    OWNED char *within = format_text("%s/*", pattern);
    return wildcard_matches(pattern, cell->id) ||
           (cell->listed_name &&
            (wildcard_matches(pattern, cell->listed_name) || wildcard_matches(within, cell->id)));
}

bool shard_runs(struct shard shard, const struct contract *contract, size_t index)
{
    const struct contract_cell *cell = &contract->cells.items[index];
    bool chosen = !shard.patterns.count;
    VECTOR_EACH (pattern, &shard.patterns)
        chosen |= is_chosen(*pattern, cell);
    return chosen && shard_has_cell(shard, index) && shard_wants(shard, cell->id);
}

bool shard_check_patterns(struct shard shard, const struct contract *contract, struct error *error)
{
    VECTOR_EACH (pattern, &shard.patterns) {
        struct suggestion suggestion = {.typed = *pattern};
        bool matches = false;
        VECTOR_EACH (cell, &contract->cells) {
            matches |= is_chosen(*pattern, cell);
            suggestion_offer(&suggestion, cell->listed_name ? cell->listed_name : cell->id);
        }
        if (!matches)
            return fail(error, "--cell \"%s\" matches no cell%s", *pattern,
                        suggestion_hint(&suggestion).text);
    }
    bool runs_any = !shard.patterns.count || shard.count <= 1;
    for (size_t i = 0; i < contract->cells.count; i++)
        runs_any |= shard_runs(shard, contract, i);
    return runs_any ||
           fail(error, "--cell matches no cell of shard %zu/%zu", shard.index, shard.count);
}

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
    SCOPED(name_table) others = {0};
    for (size_t i = 0; i < contract->cells.count; i++)
        if (!shard_has_cell(shard, i))
            (void)name_table_intern(&others, contract->cells.items[i].id);
    verdict_excuse_unmatched(verdict, "this shard");
    drop_others_rejections(&others, verdict);
    verdict_decide(verdict);
    *vector_push(&verdict->warnings) = format_text(
        "this is shard %zu/%zu, with %zu of the %zu cells; for the gate's verdict, merge every "
        "shard and judge that: tare convert DIR... | tare judge -",
        shard.index, shard.count, contract->cells.count - others.entries.count,
        contract->cells.count);
}
