/* What a client's Accept and Accept-Encoding headers ask for. Each takes NULL for a header
   that was not sent, and gives the plain answer to one that it can't make sense of. */
#pragma once

#include "serve/http/pages.h"

/* Protobuf or OpenMetrics must be named, and rank no lower than the plainer formats. */
enum page preferred_page(const char *accept);

bool accepts_gzip(const char *accept_encoding);
