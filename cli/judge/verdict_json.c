/* Writes a verdict as JSON. docs/formats.md describes it. */
#include <math.h>

#include "base/json_writer.h"
#include "judge/verdict.h"

enum { VERDICT_FORMAT_VERSION = 1 };

static void write_changes(struct json_writer *json, const struct result *result)
{
    json_write_double(json, "worse_change",
                      result->medians[SIDE_REFERENCE] == 0 ? NAN : result->worse_change);
    json_write_double(json, "allowed_change", result->allowed_change);
}

static void write_result(struct json_writer *json, const struct rule *rule,
                         const struct result *result)
{
    json_begin_object(json, result_name(result));
    json_write_double(json, "reference_median", result->medians[SIDE_REFERENCE]);
    json_write_double(json, "candidate_median", result->medians[SIDE_CANDIDATE]);
    write_changes(json, result);
    rule->write_json(json, result);
    if (result->plain_pairs) {
        json_write_u64(json, "plain_pairs", result->plain_pairs);
        json_write_double(json, "plain_worse_change", result->plain_change);
    }
    if (result->slack > 0)
        json_write_double(json, "slack", result->slack);
    if (result->budget && result->budget->limit.given)
        json_write_double(json, "limit", result->budget->limit.value);
    if (result->accepted && !isnan(result->acceptance->max_worse))
        json_write_double(json, "accepted_up_to", result->acceptance->max_worse);
    if (result->accepted)
        json_write_optional_string(json, "accepted_because", result->acceptance->reason);
    if (result->exact)
        json_write_bool(json, "exact", true);
    json_write_string(json, "status", status_names[result->status]);
    json_end_object(json);
}

static void write_rejection(struct json_writer *json, const struct rejection *rejection)
{
    const struct result *result = &rejection->result;
    json_begin_object(json, NULL);
    json_write_string(json, "kind", rejection_names[rejection->kind]);
    json_write_string(json, "cell", rejection->cell);
    json_write_optional_string(json, "metric", rejection->metric);
    if (rejection->round)
        json_write_u64(json, "round", rejection->round);
    if (rejection->round && rejection->kind != REJECT_NOT_INTERLEAVED)
        json_write_string(json, "side", side_names[rejection->side]);
    if (rejection->kind == REJECT_MATERIAL_REGRESSION)
        write_changes(json, result);
    if (rejection->kind == REJECT_EXCESS_VARIANCE) {
        json_write_double(json, "spread", result_spread(result));
        json_write_double(json, "max_spread", result->budget->max_spread);
    }
    json_write_optional_string(json, "reason", rejection->reason);
    json_end_object(json);
}

static void write_name(struct json_writer *json, const char *cell, const char *metric)
{
    json_begin_object(json, NULL);
    json_write_string(json, "cell", cell);
    json_write_optional_string(json, "metric", metric);
    json_end_object(json);
}

static void write_names(struct json_writer *json, const struct verdict *verdict)
{
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        json_begin_array(json, side == SIDE_REFERENCE ? "lost" : "new");
        VECTOR_EACH (name, &verdict->one_sided)
            if (name->side == side)
                write_name(json, name->cell, name->metric);
        json_end_array(json);
    }
    json_begin_array(json, "accepted");
    VECTOR_EACH (cell, &verdict->cells)
        VECTOR_EACH (result, &cell->results)
            if (result->accepted)
                write_name(json, cell->name, result_name(result));
    json_end_array(json);
}

static void write_function(struct json_writer *json, const struct lead *lead)
{
    json_write_optional_string(json, "file", lead->frame->file);
    if (lead->frame->line)
        json_write_u64(json, "line", lead->frame->line);
    if (lead->kind == LEAD_FUNCTION && lead->measure == PROFILE_TIME)
        json_write_bool(json, "waiting", lead->waiting);
    json_write_optional_string(json, "was", lead->was);
    json_write_optional_string(json, "within", lead->within);
    json_begin_array(json, "callers");
    for (size_t i = 0; i < COUNT_OF(lead->callers) && lead->callers[i]; i++)
        json_write_string(json, NULL, lead->callers[i]);
    json_end_array(json);
}

void leads_write_json(struct json_writer *json, const struct leads *leads)
{
    static const char *const heap_units[] = {"allocated_bytes", "calls", "peak_bytes"};
    json_begin_array(json, "leads");
    VECTOR_EACH (lead, leads) {
        const char *unit = lead->kind == LEAD_ALLOCATION   ? "bytes"
                           : lead->measure == PROFILE_TIME ? "seconds"
                                                           : "instructions";
        json_begin_object(json, NULL);
        json_write_string(json, "cell", lead->cell);
        json_write_string(json, "kind", lead_kind_names[lead->kind]);
        json_write_string(json, "name", lead->name);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            json_write_double(json, phrase("%s_%s", side_names[side], unit).text,
                              lead->amounts[side]);
        json_write_double(json, phrase("change_%s", unit).text, lead->change);
        if (lead->measure == PROFILE_INSTRUCTIONS)
            json_write_null(json, "change_seconds");
        for (size_t i = 0; lead->kind == LEAD_ALLOCATION && i < HEAP_MEASURE_COUNT; i++)
            json_write_double(json, phrase("change_%s", heap_units[i]).text, lead->heap_changes[i]);
        if (lead->frame)
            write_function(json, lead);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_heading(struct json_writer *json, const struct verdict *verdict)
{
    const struct record *record = verdict->record;
    const struct contract *contract = verdict->contract;
    json_write_string(json, "format", "tare-verdict");
    json_write_u64(json, "format_version", VERDICT_FORMAT_VERSION);
    json_write_string(json, "verdict", outcome_names[verdict->outcome]);
    json_write_bool(json, "passed", verdict->outcome == OUTCOME_PASS);
    json_write_string(json, "rule", contract->rule->name);
    if (contract->lockstep)
        json_write_bool(json, "lockstep", true);
    json_write_optional_string(json, "contract_name",
                               contract->name || !contract->bytes.data ? contract->name
                                                                       : record->contract.name);
    if (contract->bytes.data)
        json_write_string(json, "contract_sha256", contract->digest.hex);
    json_write_bool(json, "fixed_in_advance", verdict_fixed_in_advance(verdict));
    json_write_optional_string(json, "mode", record->provenance.mode);
    json_write_bool(json, "gate_performance", verdict->gate_performance);
    json_write_bool(json, "could_fail", verdict->could_fail);
    if (verdict->left_out.count) {
        json_write_bool(json, "partial", true);
        json_write_strings(json, "left_out", (char *const *)verdict->left_out.items,
                           verdict->left_out.count);
    }
    for (size_t side = 0; side < SIDE_COUNT; side++)
        subject_write(json, side_names[side], &record->provenance.subjects[side]);
}

void verdict_to_json(const struct verdict *verdict, struct buffer *out)
{
    struct json_writer json = {.out = out, .expand_depth = 3};
    json_begin_object(&json, NULL);
    write_heading(&json, verdict);
    json_begin_object(&json, "cells");
    VECTOR_EACH (cell, &verdict->cells) {
        json_begin_object(&json, cell->name);
        VECTOR_EACH (result, &cell->results)
            write_result(&json, verdict->contract->rule, result);
        json_end_object(&json);
    }
    json_end_object(&json);
    json.expand_depth = 2;
    json_begin_array(&json, "rejections");
    VECTOR_EACH (rejection, &verdict->rejections)
        write_rejection(&json, rejection);
    json_end_array(&json);
    write_names(&json, verdict);
    leads_write_json(&json, &verdict->leads);
    json_write_strings(&json, "warnings", verdict->warnings.items, verdict->warnings.count);
    json_end_object(&json);
}
