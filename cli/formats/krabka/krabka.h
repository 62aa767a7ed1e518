/* The formats of the krabka broker's performance gate: its contract and its record. */
#pragma once

#include "contract/contract.h"
#include "formats/core/format.h"
#include "record/resources.h"

extern const char *const krabka_modes[];

/* The six that it judges. */
extern const char *const krabka_metrics[];

static inline bool contract_is_krabkas(const struct contract *contract)
{
    return contract->dialect.shown_metrics == krabka_metrics;
}

/* As contract_parse, for bytes that may be tare's contract or krabka's. That one can be judged by,
 * but has no commands to run. */
bool contract_parse_any(const char *bytes, size_t length, const char *name,
                        struct contract *contract, struct error *error);

bool krabka_read_record(const struct input *input, struct record *record, struct error *error);
bool krabka_write_record(const struct record *record, struct buffer *out, struct error *error);

/* Sets a trial's values from a workload's result, all of whose keys are required, and from
   what the brokers used. */
bool krabka_read_workload(struct json_object *result, struct record *record, struct trial *trial,
                          struct error *error);
void krabka_set_use(struct record *record, struct trial *trial, struct resource_use use);

/* The text that krabka gives this key in provenance.env; NULL for any other key. */
char **krabka_provenance_field(struct provenance *provenance, const char *key);

/* Adds the keys of all that krabka requires of a provenance and this one lacks. */
void krabka_list_lacking(const struct provenance *provenance, struct text_list *lacking);
