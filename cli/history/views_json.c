/* The history as JSON. docs/history.md describes the keys. */
#include "base/json_writer.h"
#include "history/views.h"
#include "util/timestamp.h"

static struct json_writer begin_document(const char *format, const char *list, struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 2};
    json_begin_object(&json, NULL);
    json_write_string(&json, "format", format);
    json_write_u64(&json, "format_version", 1);
    json_begin_array(&json, list);
    return json;
}

static void end_document(struct json_writer *json)
{
    json_end_array(json);
    json_end_object(json);
}

static void write_run(struct json_writer *json, const struct past_run *run)
{
    json_write_string(json, "run", run->name);
    json_write_string(json, "time", timestamp_format(run->time).text);
    json_write_string(json, "revision", run->revision);
}

static void begin_series(struct json_writer *json, const struct trend *trend)
{
    json_begin_object(json, NULL);
    json_write_string(json, "cell", trend->cell);
    json_write_string(json, "metric", trend->metric.name);
    json_write_string(json, "unit", trend->metric.unit);
    json_write_string(json, "machine", trend->machine);
    json_write_string(json, "branch", trend->branch);
}

static void write_drift(struct json_writer *json, const struct analysis *analysis)
{
    const struct drift *drift = &analysis->drift;
    json_write_string(json, "first_revision", drift->first->revision);
    json_write_string(json, "last_revision", drift->last->revision);
    json_write_u64(json, "runs", drift->runs);
    json_write_double(json, "product", 1 + drift->change);
    json_begin_array(json, "interval");
    json_write_double(json, NULL, 1 + drift->interval[0]);
    json_write_double(json, NULL, 1 + drift->interval[1]);
    json_end_array(json);
    json_write_string(json, "direction", movement_of(analysis->trend, drift->change)->word);
}

void runs_write_json(const struct past *past, const struct selection *selection, struct buffer *out)
{
    struct json_writer json = begin_document("tare-history-runs", "runs", out);
    VECTOR_EACH (run, &past->runs) {
        if (!run_is_selected(run, selection))
            continue;
        json_begin_object(&json, NULL);
        write_run(&json, run);
        json_write_string(&json, "branch", run->branch);
        json_write_string(&json, "machine", run->machine);
        json_write_string(&json, "contract", run->contract);
        json_write_string(&json, "verdict", run->verdict);
        json_write_i64(&json, "trials", run->trials);
        json_end_object(&json);
    }
    end_document(&json);
}

void trends_write_json(const struct analyses *analyses, struct buffer *out)
{
    struct json_writer json = begin_document("tare-history-series", "series", out);
    VECTOR_EACH (analysis, analyses) {
        begin_series(&json, analysis->trend);
        if (analysis->drift.runs) {
            json_begin_object(&json, "drift");
            write_drift(&json, analysis);
            json_end_object(&json);
        }
        json_begin_array(&json, "points");
        VECTOR_EACH (point, &analysis->trend->points) {
            json_begin_object(&json, NULL);
            write_run(&json, point->run);
            json_write_double(&json, "value", point->value);
            json_write_double(&json, "ratio", point->ratio);
            json_end_object(&json);
        }
        json_end_array(&json);
        json_end_object(&json);
    }
    end_document(&json);
}

void changes_write_json(const struct analyses *analyses, struct buffer *out)
{
    struct json_writer json = begin_document("tare-history-changes", "changes", out);
    VECTOR_EACH (analysis, analyses) {
        VECTOR_EACH (shift, &analysis->shifts) {
            begin_series(&json, analysis->trend);
            write_run(&json, analysis->trend->points.items[shift->index].run);
            json_write_double(&json, "before", shift->before);
            json_write_double(&json, "after", shift->after);
            json_write_double(&json, "change", shift->change);
            json_write_string(&json, "direction",
                              movement_of(analysis->trend, shift->change)->word);
            const struct follow_up *follow_up =
                &analysis->follow_ups[shift - analysis->shifts.items];
            json_write_bool(&json, "new", follow_up->is_new);
            json_write_string(&json, "bisect", follow_up->command);
            json_end_object(&json);
        }
    }
    json_end_array(&json);
    json_begin_array(&json, "drifts");
    VECTOR_EACH (analysis, analyses) {
        if (!analysis->drift.is_clear)
            continue;
        begin_series(&json, analysis->trend);
        write_drift(&json, analysis);
        json_end_object(&json);
    }
    end_document(&json);
}
