/* The names of backends. A process numbers those of a program's own as it meets them, whether it
   makes them or reads them, so a number means something only in the process that gave it. */
#pragma once

#include <tare/engine.h>

#define ENGINE_PROBE_NAME "engines"

enum engine_part { PART_HUB, PART_TOTALS, PART_OPERATOR, PART_SPILL, PART_WORK, PART_BACKEND };

/* Numbers below FIRST_NAMED_BACKEND are kept for tare's own. */
enum { FIRST_NAMED_BACKEND = 16, BACKEND_COUNT = TARE_BACKEND_INVALID };

/* NULL for a number that is not in use. An entry never changes once it is set. */
extern const char *backend_names[BACKEND_COUNT];

/* The name's number, given now if it is new. BACKEND_COUNT for a bad name, or with none left. */
size_t backend_number(const char *name);
