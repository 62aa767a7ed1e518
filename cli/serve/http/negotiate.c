/* Reads HTTP's weighted lists, such as `text/plain;version=0.0.4;q=0.5, gzip;q=0`. */
#include "serve/http/negotiate.h"

#include <math.h>
#include <strings.h>

#include "util/text.h"
#include "util/units.h"

static double weight_among(char *parameters)
{
    for (char *parameter; (parameter = strsep(&parameters, ";"));) {
        parameter = text_trim(parameter);
        double weight;
        struct error ignored;
        if (strncasecmp(parameter, "q=", 2) == 0)
            return parse_number(parameter + 2, &weight, &ignored) ? fmax(weight, 0) : 0;
    }
    return 1;
}

/* The greatest weight that the list gives to `name`, or `otherwise` if it doesn't name it. */
static double weight_of(const char *list, const char *name, double otherwise)
{
    OWNED char *copy = copy_text(list);
    double best = -1;
    for (char *rest = copy, *item; (item = strsep(&rest, ","));)
        if (strcasecmp(text_trim(strsep(&item, ";")), name) == 0)
            best = fmax(best, weight_among(item));
    return best < 0 ? otherwise : best;
}

/* The media type has other messages and encodings, which we don't write. */
static double weight_of_protobuf(const char *accept)
{
    OWNED char *copy = copy_text(accept);
    double best = 0;
    for (char *rest = copy, *item; (item = strsep(&rest, ","));)
        if (strstr(item, "io.prometheus.client.MetricFamily") && strstr(item, "delimited"))
            best = fmax(best, weight_of(item, "application/vnd.google.protobuf", 0));
    return best;
}

enum page preferred_page(const char *accept)
{
    double protobuf = weight_of_protobuf(accept);
    double openmetrics = weight_of(accept, "application/openmetrics-text", 0);
    double any_text = weight_of(accept, "text/*", weight_of(accept, "*/*", 0));
    double text = weight_of(accept, "text/plain", any_text);
    if (protobuf > 0 && protobuf >= fmax(openmetrics, text))
        return PAGE_PROTOBUF;
    return openmetrics > 0 && openmetrics >= text ? PAGE_OPENMETRICS : PAGE_PROMETHEUS;
}

bool accepts_gzip(const char *accept_encoding)
{
    double gzip = weight_of(accept_encoding, "gzip", weight_of(accept_encoding, "*", 0));
    return gzip > 0 && gzip >= weight_of(accept_encoding, "identity", 0);
}
