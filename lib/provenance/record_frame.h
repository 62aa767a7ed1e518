/* The members that frame every record and trial, whether the tool or a program's own ledger
   writes it. docs/formats.md describes them. */
#pragma once

#include "provenance/fields.h"

#define RECORD_FORMAT "tare-record"
enum { RECORD_FORMAT_VERSION = 1 };

/* Leaves the document open. */
static inline void record_begin(struct json_writer *json, const char *design)
{
    json_begin_object(json, NULL);
    json_write_string(json, "format", RECORD_FORMAT);
    json_write_u64(json, "format_version", RECORD_FORMAT_VERSION);
    json_write_string(json, "design", design);
}

static inline void record_write_place(struct json_writer *json, const char *cell, uint64_t round,
                                      enum side side, uint64_t order)
{
    json_write_string(json, "cell", cell);
    json_write_u64(json, "round", round);
    json_write_string(json, "side", side_names[side]);
    json_write_u64(json, "order", order);
}

/* Leaves the outcome open. `failure` is NULL for a trial that completed. */
static inline void record_begin_outcome(struct json_writer *json, const char *failure)
{
    json_begin_object(json, "outcome");
    json_write_string(json, "status", failure ? "failed" : "completed");
    json_write_optional_string(json, "reason", failure);
}
