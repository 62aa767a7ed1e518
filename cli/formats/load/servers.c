/* The load generators of HTTP servers: wrk and wrk2, k6 and oha. Each counts failed requests in
   its throughput and latencies. */
#include "formats/core/recipe.h"

#define TRANSFER LINE "Transfer/sec:\\h*+([^\\sKMGTB]++)"

/* wrk prints its errors only where there are some, and its megabyte is 1024 times 1024 bytes. */
static struct figure wrk[] = {
    {OPS, {LINE "Requests/sec:" VALUE}},
    {BYTES, {TRANSFER "([KMGT])B"}, "iB/s"},
    {BYTES, {TRANSFER "B"}},
    {LATENCY ".mean", {LINE "Latency\\h" AMOUNT}},
    {LATENCY ".p", {LINE "([\\d.]++)%\\h" AMOUNT "\\h*+$"}},
    {LATENCY ".max", {LINE "Latency\\h++[-\\d]\\S*+\\h++\\S++" AMOUNT}},
    {ERRORS},
    {ERRORS, {"(?:" LINE "Socket errors:|\\G,) \\w++ (\\d++)"}, .take = TAKE_SUM},
    {ERRORS, {LINE "Non-2xx or 3xx responses:" VALUE}, .take = TAKE_SUM},
    {0},
};

#define WRK_START LINE "Running \\S++ test @ "

const struct format wrk_format = {
    RECIPE("wrk", WRK_START "|" LINE "Transfer/sec:", "wrk", .results = {WRK_START},
           .failure = {"unable to connect to .*+"}, .ending = {TRANSFER ".?B"}, .figures = wrk,
           /* The port may differ from run to run. */
           .settings = (struct setting[]){{"path", {WRK_START "\\w++://[^/\\s]*+(\\S*+)"}},
                                          {"threads", {LINE "(\\d++) threads and "}},
                                          {"connections", {" threads and (\\d++) connections"}},
                                          {0}})};

/* A test without HTTP has the requests of gRPC, or else only its iterations. */
#define K6_TRENDS(ROWS)                                                                            \
    ROWS("http_req_duration"), ROWS("grpc_req_duration"), ROWS("iteration_duration")

/* A threshold puts its tick or cross before the name. */
#define K6_LINE(name) LINE "(?:\u2713 |\u2717 )?" name "\\.++:"
#define K6_TEXT_TREND(name)                                                                        \
    {LATENCY ".mean", {K6_LINE(name) ".*? avg=" AMOUNT}},                                          \
        {LATENCY ".p50", {K6_LINE(name) ".*? med=" AMOUNT}},                                       \
        {LATENCY ".p", {"(?:" K6_LINE(name) "|\\G(?!\\A)).*? p\\(([\\d.]++)\\)=" AMOUNT}},         \
    {                                                                                              \
        LATENCY ".max",                                                                            \
        {                                                                                          \
            K6_LINE(name) ".*? max=" AMOUNT                                                        \
        }                                                                                          \
    }
#define K6_RATE "\\h*+\\d++\\h++([^\\s/]++)/s"

/* In a rate, a tick counts what was true: for http_req_failed, the requests that failed. */
static struct figure k6_text[] = {
    {OPS, {K6_LINE("http_reqs") K6_RATE}},
    {OPS, {K6_LINE("iterations") K6_RATE}},
    {BYTES, {K6_LINE("data_received") "\\h*+\\S++ \\S++" VALUE " (\\w++/s)"}},
    K6_TRENDS(K6_TEXT_TREND),
    {ERRORS, {K6_LINE("http_req_failed") "\\h*+\\S++\\h++(?:\u2713 )?" VALUE}},
    {"failed_checks", {K6_LINE("checks_failed") "\\h*+\\S++" VALUE}},
    {"failed_checks", {K6_LINE("checks") ".*?\u2717" VALUE}},
    {"failed_checks", {K6_LINE("checks") ".*? out of" VALUE}},
    {"failed_checks", {K6_LINE("checks") "\\h*+\\S++" VALUE}, .take = TAKE_LESS},
    {"dropped_iterations", {K6_LINE("dropped_iterations") VALUE}},
    {0},
};

const struct format k6_text_format = {
    RECIPE("k6", K6_LINE("(?:http_reqs|iteration_duration)"), "k6",
           .results = {LINE "execution: \\w"}, .figures = k6_text,
           .settings = (struct setting[]){
               {"script", {LINE "script:" VALUE}}, {"vus", {K6_LINE("vus_max") VALUE}}, {0}})};

/* --summary-export has a metric's figures in the metric, and handleSummary under "values". */
#define K6(metric, name, figure, unit)                                                             \
    {metric, {"/metrics/" name "/" figure}, unit},                                                 \
    {                                                                                              \
        metric, {"/metrics/" name "/values/" figure}, unit                                         \
    }
#define K6_JSON_TREND(name)                                                                        \
    K6(LATENCY ".mean", name, "avg", "ms"), K6(LATENCY ".p50", name, "med", "ms"),                 \
        K6(LATENCY ".p", name, "p(*)", "ms"), K6(LATENCY ".max", name, "max", "ms")

static struct figure k6_json[] = {
    K6(OPS, "http_reqs", "rate", NULL),
    K6(OPS, "iterations", "rate", NULL),
    K6(BYTES, "data_received", "rate", NULL),
    K6_TRENDS(K6_JSON_TREND),
    K6(ERRORS, "http_req_failed", "passes", NULL),
    K6("failed_checks", "checks", "fails", NULL),
    K6("dropped_iterations", "dropped_iterations", "count", NULL),
    {0},
};

const struct format k6_format = {
    JSON_RECIPE("k6", "/metrics/*_duration", "k6", .figures = k6_json)};

/* oha itself does not count as failed the requests that were under way when its time was up. */
static struct figure oha[] = {
    {OPS, {"/summary/requestsPerSec"}},
    {BYTES, {"/summary/sizePerSec"}},
    {LATENCY ".mean", {"/summary/average"}},
    {LATENCY ".p", {"/latencyPercentiles/p*"}},
    {LATENCY ".max", {"/summary/slowest"}},
    {ERRORS},
    {ERRORS, {"/statusCodeDistribution/*"}, .take = TAKE_SUM},
    {ERRORS, {"/statusCodeDistribution/2*"}, .take = TAKE_LESS},
    {ERRORS, {"/errorDistribution/*"}, .take = TAKE_SUM},
    {ERRORS, {"/errorDistribution/aborted due to deadline"}, .take = TAKE_LESS},
    {0},
};

const struct format oha_format = {
    JSON_RECIPE("oha", "/summary/requestsPerSec", "oha", .figures = oha)};
