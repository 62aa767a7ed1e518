/* Fetches an exporter's snapshot with libcurl. */
#include "live/remote.h"

#include <unistd.h>

#include "util/curl.h"
#include "util/file.h"
#include "util/pattern.h"
#include "util/text.h"

/* Short, since the dashboard takes no key while it waits. */
enum { SILENCE_SECONDS = 3, WHOLE_SECONDS = 30 };

bool target_is_remote(const char *target)
{
    return target && access(target, F_OK) != 0 &&
           pattern_find(PATTERN("^(?i:https?)://|^(?:[\\w.-]+|\\[[\\w:.%]+\\]):\\d+(?:/|\\z)"),
                        SPAN_OF(target), NULL);
}

char *target_display_name(const char *target)
{
    struct buffer name = {0};
    buffer_append_text(&name, file_display_name(target));
    if (target_is_remote(target))
        (void)pattern_replace(PATTERN("://\\K[^/]*@"), &name, "");
    return buffer_take(&name);
}

static char *snapshot_url(const char *target)
{
    size_t length = strcspn(target, "?#");
    SCOPED(buffer) base = {0};
    buffer_append(&base, target, length);
    (void)pattern_replace(PATTERN("(?<!/)(?:/metrics|/snapshot\\.json)?/*\\z"), &base, "");
    return format_text("%s%s/snapshot.json%s", strstr(target, "://") ? "" : "http://",
                       buffer_text(&base), target + length);
}

static size_t take_bytes(char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *text = context;
    if (text->length + size * count > MOST_FILE_BYTES)
        return 0;
    buffer_append(text, bytes, size * count);
    if (text->failed)
        out_of_memory();
    return size * count;
}

static CURLcode perform(const struct curl_calls *curl, CURLM *connections, CURL *request)
{
    int count = 0;
    bool going = curl->multi_add_handle(connections, request) == CURLM_OK;
    while (going && curl->multi_perform(connections, &count) == CURLM_OK && count > 0)
        going = curl->multi_poll(connections, NULL, 0, 1000, NULL) == CURLM_OK;
    const CURLMsg *done = curl->multi_info_read(connections, &count);
    CURLcode result = done ? done->data.result : CURLE_FAILED_INIT;
    curl->multi_remove_handle(connections, request);
    return result;
}

bool remote_fetch(const char *target, struct buffer *text, struct error *error)
{
    /* Kept, so that the next reading finds its connection open. */
    static __thread CURLM *connections;
    const struct curl_calls *curl = curl_load(error);
    if (!curl)
        return false;
    CURL *request = curl->easy_init();
    if (!request || (!connections && !(connections = curl->multi_init())))
        out_of_memory();
    OWNED char *url = snapshot_url(target);
    OWNED char *name = target_display_name(url);
    curl->easy_setopt(request, CURLOPT_URL, url);
    curl->easy_setopt(request, CURLOPT_ACCEPT_ENCODING, "");
    curl->easy_setopt(request, CURLOPT_CONNECTTIMEOUT, (long)SILENCE_SECONDS);
    curl->easy_setopt(request, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->easy_setopt(request, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl->easy_setopt(request, CURLOPT_TIMEOUT, (long)WHOLE_SECONDS);
    curl->easy_setopt(request, CURLOPT_WRITEFUNCTION, take_bytes);
    curl->easy_setopt(request, CURLOPT_WRITEDATA, text);
    CURLcode result = perform(curl, connections, request);
    long status = 0;
    curl->easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    curl->easy_cleanup(request);
    if (result != CURLE_OK)
        return fail(error, "can't read %s: %s", name,
                    result == CURLE_WRITE_ERROR ? "it is larger than 1 GiB"
                                                : curl->easy_strerror(result));
    return status == 200 || fail(error, "can't read %s: HTTP status %ld%s", name, status,
                                 status == 404 ? "; is that a tare serve?" : "");
}
