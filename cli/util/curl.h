/* libcurl, loaded on first use. Linked in, it and the libraries that it needs would add
   milliseconds to the start of every command. */
#pragma once

#include <curl/curl.h>

#include "util/error.h"

/* clang-format off */
#define CURL_CALLS(X)                                                                              \
    X(easy_cleanup) X(easy_getinfo) X(easy_init) X(easy_setopt) X(easy_strerror)                   \
    X(multi_add_handle) X(multi_cleanup) X(multi_info_read) X(multi_init) X(multi_perform)         \
    X(multi_poll) X(multi_remove_handle) X(slist_append) X(slist_free_all)                         \
    X(url) X(url_cleanup) X(url_set)
/* clang-format on */

/* Each function under its name without "curl_". */
struct curl_calls {
#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    CURL_CALLS(CURL_MEMBER)
#undef CURL_MEMBER
};

/* NULL if it is not installed. */
const struct curl_calls *curl_load(struct error *error);
