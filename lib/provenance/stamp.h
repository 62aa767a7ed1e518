/* A result's stamp, `measured` or `smoke`, which follows from its provenance. */
#pragma once

#include "provenance/fields.h"

/* NULL for a result that is `measured`; else why it is `smoke`. */
const char *provenance_why_smoke(const struct provenance *provenance);

static inline const char *provenance_stamp(const struct provenance *provenance)
{
    return provenance_why_smoke(provenance) ? "smoke" : "measured";
}

/* Two or three lines, the first with the stamp that it bears, which must not be NULL. Another
   tool's stamp need not follow from the rest. */
void provenance_write_text(const struct provenance *provenance, struct buffer *out);
