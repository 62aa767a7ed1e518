/* Ranks commands by the ratios within each round, with intervals from the sign test. */
#include "judge/ranking.h"

#include <math.h>

#include "rules/statistics.h"

bool record_is_ranking(const struct record *record)
{
    return record->design == DESIGN_RANDOMIZED && record->cells.count > 1 &&
           !record_has_side(record, SIDE_REFERENCE);
}

/* The fastest is picked after the fact, so every ordered pair has a share of the 1%. */
static double tail_allowed(size_t commands)
{
    return 0.01 / ((double)commands * (double)(commands - 1));
}

size_t ranking_rounds_needed(size_t commands)
{
    return (size_t)ceil(-log2(tail_allowed(commands)));
}

/* The largest k for which fewer than k heads in `tosses` have a chance of at most `tail`. */
static size_t order_statistic(size_t tosses, double tail)
{
    double log_term = -(double)tosses * M_LN2;
    double chance = exp(log_term);
    size_t k = 0;
    for (; chance <= tail; k++) {
        log_term += log((double)(tosses - k) / (double)(k + 1));
        chance += exp(log_term);
    }
    return k;
}

/* The logarithms of the times, a row of all cells for each whole round. */
static size_t gather_rounds(const struct record *record, struct samples *logs)
{
    size_t cells = record->cells.count;
    size_t rounds = SIZE_MAX;
    VECTOR_EACH (cell, &record->cells)
        rounds = cell->trials.count < rounds ? cell->trials.count : rounds;
    for (size_t round = 0; round < rounds; round++) {
        double sum = 0;
        VECTOR_EACH (cell, &record->cells) {
            const struct trial *trial = &record->trials.items[cell->trials.items[round]];
            bool counts = !trial->failure && trial->round == round + 1;
            sum += *vector_push(logs) =
                counts ? log(trial_get_named(record, trial, "wall_seconds")) : NAN;
        }
        if (!isfinite(sum))
            logs->count -= cells;
    }
    return logs->count / cells;
}

static int by_pace(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;
    return a->pace != b->pace ? (a->pace > b->pace) - (a->pace < b->pace)
                              : (a->cell > b->cell) - (a->cell < b->cell);
}

void ranking_find(const struct record *record, struct ranking *ranking)
{
    size_t cells = record->cells.count;
    OWNED struct samples logs = {0};
    size_t rounds = gather_rounds(record, &logs);
    OWNED double *means = allocate(rounds, sizeof *means);
    OWNED double *column = allocate(rounds, sizeof *column);
    for (size_t i = 0; i < logs.count; i++)
        means[i / cells] += logs.items[i] / (double)cells;
    for (size_t cell = 0; rounds && cell < cells; cell++) {
        for (size_t round = 0; round < rounds; round++)
            column[round] = logs.items[round * cells + cell] - means[round];
        *vector_push(ranking) =
            (struct rank){.cell = &record->cells.items[cell], .pace = median(column, rounds)};
    }
    vector_sort(ranking, by_pace);
    size_t k = order_statistic(rounds, tail_allowed(cells));
    VECTOR_EACH (rank, ranking) {
        const double *own = logs.items + (rank->cell - record->cells.items);
        const double *fastest = logs.items + (ranking->items[0].cell - record->cells.items);
        for (size_t round = 0; round < rounds; round++)
            column[round] = exp(own[round * cells] - fastest[round * cells]);
        rank->ratio = median(column, rounds);
        rank->interval[0] = k ? column[k - 1] : NAN;
        rank->interval[1] = k ? column[rounds - k] : NAN;
    }
}
