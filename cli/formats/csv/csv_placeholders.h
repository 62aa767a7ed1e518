/* Times that a script wrote in place of a measurement, such as -1 or 0 for a run that failed. */
#pragma once

#include "formats/core/import.h"

/* Makes those absent that no clock can have given, and warns of those in doubt. */
void csv_drop_placeholders(struct import *import);
