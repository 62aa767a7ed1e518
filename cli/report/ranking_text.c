/* A ranking for a person to read. */
#include "report/ranking_text.h"

#include <math.h>

#include "runner/summary.h"
#include "support/table.h"

struct phrase phrase_rank(const struct ranking *ranking, const struct rank *rank)
{
    double low = rank->interval[0];
    double high = rank->interval[1];
    if (rank == ranking->items)
        return phrase("fastest");
    if (isnan(low))
        return phrase("%.2f×, too few runs to tell", rank->ratio);
    if (!(low > 1))
        return phrase("no difference shown (%.2f–%.2f)", low, high);
    int decimals = low >= 100 ? 0 : low >= 2 ? 1 : low >= 1.01 ? 2 : 3;
    return phrase("%.*f× slower (%.*f–%.*f)", decimals, rank->ratio, decimals, low, decimals, high);
}

static size_t count_kept_failures(const struct record *record, const struct cell *cell)
{
    size_t count = 0;
    VECTOR_EACH (index, &cell->trials)
        count += text_pairs_get(&record->trials.items[*index].notes, "exit_status") != NULL;
    return count;
}

void ranking_write_text(const struct record *record, struct buffer *out)
{
    struct ranking ranking = {0};
    ranking_find(record, &ranking);
    if (!ranking.count)
        return;
    struct table table = {.alignment = "lrrrrrll"};
    table_add_all(&table, "command", "time", "least", "most", "CPU", "memory", "ratio", "");
    size_t rounds = SIZE_MAX;
    VECTOR_EACH (rank, &ranking) {
        struct spread wall = summary_spread(record, rank->cell, "wall_seconds");
        double cpu = summary_spread(record, rank->cell, "cpu_seconds").median;
        double rss = summary_spread(record, rank->cell, "peak_rss_bytes").median;
        table_add_all(&table, rank->cell->name, format_quantity(wall.median, UNIT_SECONDS).text,
                      format_quantity(wall.least, UNIT_SECONDS).text,
                      format_quantity(wall.most, UNIT_SECONDS).text,
                      format_quantity(cpu, UNIT_SECONDS).text,
                      format_quantity(rss, UNIT_BYTES).text, phrase_rank(&ranking, rank).text);
        size_t failures = count_kept_failures(record, rank->cell);
        table_add(&table,
                  failures ? phrase("%zu of %zu runs failed", failures, wall.count).text : "");
        rounds = wall.count < rounds ? wall.count : rounds;
    }
    table_finish(&table, out);
    buffer_printf(out, "\nMedians of %zu round%s. ", rounds, plural(rounds));
    if (isnan(ranking.items[0].interval[0]))
        buffer_printf(out, "An interval for a ratio needs %zu.\n",
                      ranking_rounds_needed(ranking.count));
    else
        buffer_append_text(out, "Ratios are taken within each round, with 99% intervals.\n");
    vector_free(&ranking);
}
