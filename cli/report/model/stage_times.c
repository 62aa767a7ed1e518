/* A program's stages, with the two sides next to each other. */
#include "report/model/stage_times.h"

#include <math.h>

#include "judge/cell_samples.h"
#include "report/model/phrases.h"

static int by_metric(const void *wanted, const void *result)
{
    const struct metric *a = wanted;
    const struct metric *b = ((const struct result *)result)->metric;
    return (a > b) - (a < b);
}

static struct stage_figure figure_of(const struct record *record, const struct verdict_cell *own,
                                     const struct cell *cell, const struct metric *metric)
{
    const struct result *result =
        own ? bsearch(metric, own->results.items, own->results.count, sizeof *result, by_metric)
            : NULL;
    struct stage_figure figure = {.change = result ? result_raw_change(result, result->worse_change)
                                                   : NAN};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        figure.medians[side] = result
                                   ? result->medians[side]
                                   : cell_median(record, cell, metric_index(record, metric), side);
    return figure;
}

static char *stage_name(const char *prefix)
{
    const char *service = text_starts_with(prefix, "service.") ? prefix + strlen("service.") : "";
    const char *stage = strstr(*service ? service + strcspn(service, ".") : prefix, "stage.");
    const char *name = stage ? stage + strlen("stage.") : prefix;
    return format_text("%.*s%s%.*s", (int)strcspn(service, "."), service, *service ? ": " : "",
                       (int)strcspn(name, "."), name);
}

struct stage_times stage_times_of(const struct record *record, const struct verdict *verdict)
{
    struct stage_times stages = {0};
    OWNED const struct verdict_cell **judged = allocate(record->cells.count, sizeof(void *));
    for (size_t i = 0; verdict && i < verdict->cells.count; i++)
        judged[record_find_cell(record, verdict->cells.items[i].name) - record->cells.items] =
            &verdict->cells.items[i];
    VECTOR_EACH (cell, &record->cells) {
        const struct verdict_cell *own = judged[cell - record->cells.items];
        OWNED struct metric_indices metrics = cell_metrics(record, cell);
        VECTOR_EACH (index, &metrics) {
            const struct metric *metric = &record->metrics.items[*index];
            if (metric->source != SOURCE_STAGE || !text_ends_with(metric->name, ".wall_seconds"))
                continue;
            char *prefix = copy_bytes(metric->name, strlen(metric->name) - strlen("wall_seconds"));
            *vector_push(&stages) = (struct stage_time){cell, own, prefix, stage_name(prefix),
                                                        figure_of(record, own, cell, metric)};
        }
    }
    return stages;
}

void stage_times_free(struct stage_times *stages)
{
    VECTOR_EACH (stage, stages) {
        free(stage->prefix);
        free(stage->name);
    }
    vector_free(stages);
}

static void add_figure(struct sheet *sheet, const struct metric *metric, struct stage_figure figure,
                       bool two_sided)
{
    double reference = figure.medians[SIDE_REFERENCE];
    double candidate = figure.medians[SIDE_CANDIDATE];
    if (isnan(reference) && isnan(candidate))
        sheet_add(sheet, "");
    else if (!two_sided)
        sheet_add(sheet, phrase_value(metric, isnan(candidate) ? reference : candidate).text);
    else
        sheet_printf(sheet, "%s → %s", phrase_value(metric, reference).text,
                     phrase_value(metric, candidate).text);
}

struct sheet stages_sheet(const struct record *record, const struct verdict *verdict)
{
    static const char *const columns[] = {"wall_seconds",     "cpu_seconds", "peak_rss_bytes",
                                          "items_per_second", "alloc_bytes", "fsyncs"};
    struct sheet sheet = {.alignment = "llrrrrrrr"};
    sheet_add_all(&sheet, "cell", "stage", "wall change", "wall", "CPU", "peak RSS", "items",
                  "allocated", "fsyncs");
    SCOPED(stage_times) stages = stage_times_of(record, verdict);
    VECTOR_EACH (stage, &stages) {
        sheet_add_all(&sheet, record->cells.count > 1 ? stage->cell->name : "", stage->name,
                      isnan(stage->wall.change) ? "" : format_change(stage->wall.change).text);
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            OWNED char *name = format_text("%s%s", stage->prefix, columns[i]);
            const struct metric *metric = record_find_metric(record, name);
            if (metric)
                add_figure(&sheet, metric, figure_of(record, stage->judged, stage->cell, metric),
                           verdict != NULL);
            else
                sheet_add(&sheet, "");
        }
    }
    return sheet;
}
