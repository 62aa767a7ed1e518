/* A ranking for a person to read. */
#include "report/model/ranking_sheet.h"

#include <math.h>

#include "judge/cell_samples.h"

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

struct sheet ranking_sheet(const struct record *record, struct phrase *footnote)
{
    struct sheet sheet = {.alignment = "lrrrrrll"};
    OWNED struct ranking ranking = {0};
    if (record_is_ranking(record))
        ranking_find(record, &ranking);
    if (!ranking.count)
        return sheet;
    sheet_add_all(&sheet, "command", "time", "least", "most", "CPU", "memory", "ratio", "");
    size_t rounds = SIZE_MAX;
    VECTOR_EACH (rank, &ranking) {
        struct range wall = cell_range(record, rank->cell, "wall_seconds");
        double cpu = cell_range(record, rank->cell, "cpu_seconds").median;
        double rss = cell_range(record, rank->cell, "peak_rss_bytes").median;
        sheet_add_all(&sheet, rank->cell->name, format_quantity(wall.median, UNIT_SECONDS).text,
                      format_quantity(wall.least, UNIT_SECONDS).text,
                      format_quantity(wall.most, UNIT_SECONDS).text,
                      format_quantity(cpu, UNIT_SECONDS).text,
                      format_quantity(rss, UNIT_BYTES).text, phrase_rank(&ranking, rank).text);
        size_t failures = 0;
        VECTOR_EACH (index, &rank->cell->trials)
            failures += text_pairs_get(&record->trials.items[*index].notes, "exit_status") != NULL;
        sheet_add(&sheet,
                  failures ? phrase("%zu of %zu runs failed", failures, wall.count).text : "");
        rounds = wall.count < rounds ? wall.count : rounds;
    }
    *footnote = phrase(
        "Medians of %zu round%s. %s", rounds, plural(rounds),
        isnan(ranking.items[0].interval[0])
            ? phrase("An interval for a ratio needs %zu.", ranking_rounds_needed(ranking.count))
                  .text
            : "Ratios are taken within each round, with 99% intervals.");
    return sheet;
}

void ranking_write_text(const struct record *record, struct buffer *out)
{
    struct phrase footnote;
    struct sheet sheet = ranking_sheet(record, &footnote);
    if (!sheet_rows(&sheet))
        return;
    sheet_finish_text(sheet, 0, out);
    buffer_printf(out, "\n%s\n", footnote.text);
}
