/* One machine's share of a contract's cells. A cell, and so a pair, never spans shards. */
#pragma once

#include "judge/verdict.h"

/* Cells are dealt out in turn, the first to shard 1. All zero stands for every cell. */
struct shard {
    size_t index, count;
    const char *only_cell; /* unless NULL, the cells that have no part in it are left out too */
};

/* Reads the value of --shard. */
bool shard_parse(const char *text, struct shard *shard, struct error *error);

static inline bool shard_has_cell(struct shard shard, size_t cell)
{
    return !shard.count || cell % shard.count == shard.index - 1;
}

/* Whether the cell is `only_cell`, was listed from it, or is what that is parsed from. */
bool shard_wants(struct shard shard, const char *id);

/* Makes a verdict on a shard's record speak of the shard's own cells, and say so. */
void shard_narrow_verdict(struct shard shard, struct verdict *verdict);
