/* The calls of checkpoint_probe, device_timer_probe and copy_meter_probe that show them. */
#ifndef TARE_PROBES_METER_METER_VIEWS_H
#define TARE_PROBES_METER_METER_VIEWS_H

#include "probes/meter/checkpoint_section.h"

void checkpoints_write_json(const void *section, const char *key, struct json_writer *json);
void device_timers_write_json(const void *section, const char *key, struct json_writer *json);
void copy_meters_write_json(const void *section, const char *key, struct json_writer *json);

bool checkpoints_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                           void **section);
bool device_timers_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                             void **section);
bool copy_meters_read_json(struct snapshot_process *process, struct json_input *input, void *node,
                           void **section);

void checkpoints_write_text(const void *section, struct buffer *out);
void device_timers_write_text(const void *section, struct buffer *out);
void copy_meters_write_text(const void *section, struct buffer *out);

/* An empty section with room for `count` meters; NULL without memory. */
struct meter_section *meter_section_new(struct snapshot_process *process, size_t count);

#endif
