/* One machine's share of a contract's cells. A cell, and so a pair, never spans shards. */
#pragma once

#include "judge/verdict.h"

/* Cells are dealt out in turn, the first to shard 1. All zero stands for every cell. */
struct shard {
    size_t index, count;
    const char *only_cell;     /* unless NULL, the cells that have no part in it are left out too */
    struct text_list patterns; /* of --cell, borrowed; if there are any, a cell must match one */
};

/* Reads the value of --shard. */
bool shard_parse(const char *text, struct shard *shard, struct error *error);

static inline bool shard_has_cell(struct shard shard, size_t cell)
{
    return !shard.count || cell % shard.count == shard.index - 1;
}

/* Whether the cell is in the share, matches a pattern, and has a part in `only_cell`: it is that
   cell, was listed from it, or is what that is parsed from. */
bool shard_runs(struct shard shard, const struct contract *contract, size_t index);

/* Refuses a pattern that matches no cell of a contract that has them all listed. */
bool shard_check_patterns(struct shard shard, const struct contract *contract, struct error *error);

/* Makes a verdict on a shard's record speak of the shard's own cells, and say so. */
void shard_narrow_verdict(struct shard shard, struct verdict *verdict);
