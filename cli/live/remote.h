/* The snapshot that a `tare serve` offers over HTTP. */
#pragma once

#include "base/buffer.h"
#include "util/error.h"

/* Whether it is a URL, or HOST:PORT where no file has that name. `target` may be NULL. */
bool target_is_remote(const char *target);

/* For messages and screens, so without a URL's password. The caller frees it. */
char *target_display_name(const char *target);

/* `target` may name the exporter, its /metrics or its /snapshot.json. */
bool remote_fetch(const char *target, struct buffer *text, struct error *error);
