/* Reads a metric's name as words. A wrong guess turns a regression into an improvement, and a
   needless doubt refuses a contract that was right, so each list has only words that matter. */
#include "record/direction.h"

#include <ctype.h>

#include "util/pattern.h"

const char *const direction_names[] = {"unknown", "lower", "higher", NULL};

#define TIME "(?:ns|us|ms|s|(?:nano|micro|milli|[num])?sec(?:ond)?s?|nanos|micros|millis)"
#define PERIOD "(?:" TIME "|min(?:ute)?s?|h|hr|hours?|days?|ticks?|cycles?)"
#define FAILURES "(?:err(?:or)?s?|failures?|timeouts?)"

/* What one wants less of, though more of it in a second can also mean more work done. */
#define TROUBLE                                                                                    \
    "(?:(?:fail|timeout|timed_out|retry|retrie[sd]|retrans|drop|reject|refus|denie|denial|"        \
    "stall|evict|conflict|collision|abort|deadlock|rollback|crash|panic|exception|restart|"        \
    "reconnect|disconnect|throttl|overflow|overrun|underrun|violat|invalid|corrupt|discard|"       \
    "cancel|expir|duplicat|redeliver|spill|pause|leak|wast|contention|preempt|interrupt|"          \
    "garbage|delay|jitter|warn|unavail|unsuccess|rebalanc|mispredict|starv|overhead|kill|shed|"    \
    "backlog|grow|churn|bloat|jank|stutter|glitch|hiccup|freez|degrad|breach|incident|outage|"     \
    "abandon|fallback|overload|backpressure|backoff|rebuffer|slowdown|mismatch|malform|penalt|"    \
    "unack|unserv|unanswer|unhandl|unhealth|unreach|unfinish|incomplet|incorrect|wrong|orphan)[a-" \
    "z]*+|"                                                                                        \
    "[a-z]*errors?|errs?|errored|(?:page|seg)?faults?|miss(?:es|ed|ing)?|m?alloc(?:s|ations?|"     \
    "ated)?|"                                                                                      \
    "skip(?:s|ped)|swap(?:s|ped)|waits|resets|blocked|stale|lost|loss(?:es)?|lag|late|slow|bad|"   \
    "gcs?|ooms?|nacks?|[45]xxs?|(?:status|code|http)_++[45]\\d\\d|switch(?:es)?|wakeups?|"         \
    "syscalls?|cost|dollars?|joules?|watts?|usage|usd|spen[dt]|energy|increase|hangs|hung|stuck|"  \
    "fsyncs|flushes|rerenders|heap|rss|cpu_cycles|broken|fatal|[45]\\d\\ds|no[nt]_?(?:2xx|200|ok|" \
    "found|ready|success[a-z]*"                                                                    \
    "+|zero))"

/* With these, any amount may be one that is wanted. */
#define GAINED                                                                                     \
    "(?:saved|savings?|headroom|spare|remaining|score|gain|speedup|reduction|improvement|met|"     \
    "(?:under|within|below)_(?:\\d[a-z\\d]*+|sl[ao]|target|deadline|budget))"
#define WANTED_TIME                                                                                \
    "(?:uptime|between_[a-z]*(?:failures|errors|crashes)|to_failure|mtbf|mttf|battery|"            \
    "(?:idle|processed|throughput|left|audio|video|simulated)_" TIME                               \
    "|latency_(?:samples|requests|ops))"
/* `ops_ms` may be short for a rate. */
#define TERSE_RATE                                                                                 \
    "(?:\\A_(?:ops|rows|items|tok(?:en)?s?|msgs|[kmg]?b|bytes|speed)|"                             \
    "_(?:through|good)put_(?:ops|rows|items|tok(?:en)?s?|msgs|reqs?|[kmg]?b|bytes))_[mun]s_$"
#define WANTED_BYTES                                                                               \
    "(?:throughput|goodput|bandwidth|bw|t(?:h?r)?u?put|speed|rate|free|freed|avail(?:able)?|left|" \
    "capacity|"                                                                                    \
    "processed|served|delivered|transferred|reclaimed|reused|deduped|deduplicated|hits?)"
#define COST "(?:" TIME "|time|latency|duration|delay|wait|pause|bytes|memory|errors)"
/* The end of such a name tells how its figure was taken, and not what that is: `rows_in_100_ms`. */
#define CONDITION                                                                                  \
    "_(?:(?:in|within|at|under|below|after|before|for|during|until)_(?:first_|last_)?"             \
    "(?:\\d++|one|an?)_(?:" TIME "|bytes|errors)_$|(?:at|under|within|below|given|meeting)_"       \
    "(?:(?:p?\\d[a-z\\d]*+|" TIME "|max|target|fixed|bounded|low|tail|median|mean)_)*+latency_)"
#define WANTED_RATE "(?:throughput|goodput|bandwidth|[qrtf]ps|iops)"
#define NO_FAILURES "(?:without|no|non|between|until|recovered|corrected|handled|detected|caught)"

/* In lower case, each word between underscores: `p99Latency/op` gives `_p99_latency_per_op_`. */
static char *spell_words(const char *name, size_t length)
{
    struct buffer words = {0};
    buffer_append_char(&words, '_');
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)name[i];
        if (i && isupper(c) && islower((unsigned char)name[i - 1]) &&
            islower((unsigned char)name[i + 1]))
            buffer_append_char(&words, '_');
        if (c == '/')
            buffer_append_text(&words, "_per");
        buffer_append_char(&words, (char)(isalnum(c) ? tolower(c) : '_'));
    }
    buffer_append_char(&words, '_');
    return buffer_take(&words);
}

#define HAS(words, source) pattern_find(PATTERN(source), SPAN_OF(words), NULL)

static enum direction direction_of_rate(const char *subject, const char *whole)
{
    if (HAS(subject, "_" FAILURES "_$"))
        return HAS(subject, "_" NO_FAILURES "_") ? BETTER_UNKNOWN : BETTER_LOWER;
    /* Seconds per second may be of pauses, or of sound encoded. */
    bool is_doubtful = HAS(whole, "_" TROUBLE "_") || HAS(subject, "_" TIME "_$") ||
                       HAS(subject, "_(?:at|under)_\\d++k?_(?:[a-z]++_)?$");
    return is_doubtful ? BETTER_UNKNOWN : BETTER_HIGHER;
}

/* Whether the words that make the name a cost only describe something else. */
static bool cost_is_aside(const char *subject)
{
    struct match found;
    if (!pattern_find(PATTERN(CONDITION "|_" WANTED_RATE "_(?:at|under|within|with|for|vs)_"),
                      SPAN_OF(subject), &found))
        return HAS(subject, "_(?:low|good|acceptable)_latency_(?!.*" TIME "_$)|"
                            "_latency_(?:.*_)?(?:" WANTED_RATE
                            "|compliance|attainment|apdex|(?:pass|ok)_(?:rate|ratio|pct))_$") &&
               !HAS(subject, "_latency_(?:.*_)?(?:at|under|with|for)_");
    OWNED char *head = copy_bytes(subject, (size_t)(found.groups[0].start + 1 - subject));
    return !HAS(head, "_" COST "_");
}

enum direction direction_by_words(const char *name, enum direction by_unit)
{
    if (by_unit == BETTER_UNKNOWN)
        return by_unit;
    OWNED char *whole = spell_words(name, strlen(name));
    OWNED char *subject = spell_words(name, strcspn(name, "{"));
    char *per = strstr(subject, "_per_");
    bool is_rate = by_unit == BETTER_HIGHER || (per && HAS(per, "_\\d*+" PERIOD "_"));
    bool divides_by_cost = per && HAS(per, "_(?:bytes|errors|latency)_");
    if (per)
        per[1] = '\0';
    if (is_rate)
        return direction_of_rate(subject, whole);
    if (HAS(subject, "_(?:through|good)put_bytes_$"))
        return BETTER_HIGHER;
    bool is_doubtful = (!per && HAS(subject, TERSE_RATE)) || cost_is_aside(subject) ||
                       HAS(subject, "_(?:" GAINED "|" WANTED_TIME ")_") ||
                       HAS(subject, "_" WANTED_BYTES "_(?:.*_)?bytes_") ||
                       HAS(subject, "_" NO_FAILURES "_(?:.*_)?errors_") ||
                       (divides_by_cost && !HAS(subject, "_(?:" TIME "|bytes|errors|latency)_"));
    return is_doubtful ? BETTER_UNKNOWN : by_unit;
}

bool name_is_time(const char *name)
{
    OWNED char *words = spell_words(name, strcspn(name, "{"));
    return HAS(words, "_(?:" TIME "|time|latency|duration)_(?:p\\d++_|mean_|max_|per_op_)?$") &&
           !HAS(words, "_(?:per|\\d++)_" PERIOD "_");
}

bool name_is_trouble(const char *name)
{
    OWNED char *words = spell_words(name, strlen(name));
    return HAS(words, "_(?:" FAILURES "|retries|crashes)_$|"
                      "_(?:failed|dropped|lost|rejected|aborted|crashed|timed_out)_") &&
           !HAS(words, "_(?:" NO_FAILURES "|" WANTED_TIME ")_");
}

bool name_is_checksum(const char *name)
{
    OWNED char *words = spell_words(name, strlen(name));
    return HAS(words, "_(?:checksum|cksum|crc\\d*c?|(?:xx)?hash\\d*|digest|sha\\d+|md5|adler32|"
                      "fingerprint)_$");
}
