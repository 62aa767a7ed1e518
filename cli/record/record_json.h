/* A record as JSON, in tare's own format. docs/formats.md describes it. */
#pragma once

#include "provenance/record_frame.h"
#include "record/record.h"

struct json_object;

/* Fills an empty record, which the caller frees even after a failure. */
bool record_from_json(struct json_object *document, struct record *record, struct error *error);

/* The same from text; messages start with `name`. */
bool record_parse(const char *text, size_t length, const char *name, struct record *record,
                  struct error *error);

/* The same from a file in a folder. */
bool record_load(const char *folder, const char *name, struct record *record, struct error *error);
/* The fast way, which holds one trial's JSON at a time. It leaves the record empty if the text is
   anything but a sound record with trials; parsing it whole then says what is wrong, and where. */
bool record_parse_by_trial(const char *text, size_t length, struct record *record);

void record_to_json(const struct record *record, struct buffer *out);

/* A record of `count` trials from `first` on, with the meaning of their metrics and
   no provenance: what a run directory keeps per trial. */
void record_trials_to_json(const struct record *record, size_t first, size_t count,
                           struct buffer *out);

/* All or nothing. */
bool record_save(const struct record *record, const char *path, struct error *error);

/* Adds a trial from an object's "cell", "round", "side" and "order". */
bool trial_from_json(struct json_object *object, struct record *record, struct trial **trial,
                     struct error *error);

/* Writes those four members. */
void trial_write_place(struct json_writer *json, const struct record *record,
                       const struct trial *trial);

/* Reads a JSON number into `value`, exactly. False if it is no finite number. */
bool value_from_json(struct json_object *number, struct value *value);
