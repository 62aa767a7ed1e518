/* Prometheus text, and the difference of two scrapes. */
#include <math.h>

#include "formats/prometheus/prometheus.h"
#include "support/unit.h"

static struct error error;

static void take(void *context, const char *name, enum metric_source source, struct value value)
{
    buffer_printf(context, "%s %s ", metric_source_names[source], name);
    if (isinf(value_as_double(&value)))
        buffer_append_text(context, "infinite");
    else
        buffer_append_value(context, &value);
    buffer_append_char(context, '\n');
}

/* The figures as lines, or else the error. */
static void check_difference(const char *earlier, const char *later, const char *expected)
{
    struct scrape before = {0};
    struct scrape after = {0};
    struct buffer lines = {0};
    bool ok = prometheus_parse(earlier, strlen(earlier), "before", &before, &error) &&
              prometheus_parse(later, strlen(later), "after", &after, &error) &&
              prometheus_difference(&before, &after, take, &lines, &error);
    assert_string_equal(ok ? buffer_text(&lines) : error.message, expected);
    buffer_free(&lines);
    scrape_free(&before);
    scrape_free(&after);
}

TEST(counters_give_differences_and_gauges_their_last_value)
{
    check_difference("a_total{x=\"1\",y=\"2\"} 1\ng 5\n# TYPE c counter\nc 0.5\n",
                     "a_total{y=\"2\", x=\"1\",} 9007199254740994 17\r\ng -3\nnan NaN\n"
                     "# TYPE c counter\nc 2\nc_created 9\nnew_total{e=\"\"} 4 # {id=\"}\"} 1\n",
                     "counter a_total{y=\"2\",x=\"1\"} 9007199254740993\ngauge g -3\n"
                     "counter c 1.5\ncounter new_total 4\n");
}

TEST(a_histogram_gives_the_quantiles_of_the_interval_alone)
{
    check_difference(
        "# TYPE t_seconds histogram\nt_seconds_bucket{le=\"1\"} 50\n"
        "t_seconds_bucket{le=\"+Inf\"} 50\nt_seconds_sum 5\nt_seconds_count 50\n",
        "# TYPE t_seconds histogram\nt_seconds_bucket{le=\"1\"} 50\n"
        "t_seconds_bucket{le=\"+Inf\"} 60\nt_seconds_bucket{le=\"10\"} 59\n"
        "t_seconds_sum 65\nt_seconds_count 60\n",
        "timer t_seconds.count 10\ntimer t_seconds.sum 60\ntimer t_seconds.mean 6\n"
        "timer t_seconds.p50 6\ntimer t_seconds.p90 10\ntimer t_seconds.p99 infinite\n");
}

TEST(an_idle_summary_has_no_mean)
{
    static const char text[] = "# TYPE s summary\ns{quantile=\"0.5\"} 3\ns_sum 7\ns_count 2\n";
    check_difference(text, text,
                     "gauge s{quantile=\"0.5\"} 3\nhistogram s.count 0\nhistogram s.sum 0\n");
}

TEST(a_counter_that_falls_fails_the_trial)
{
    check_difference("a_total 5", "a_total 2",
                     "a_total fell from 5 to 2, so the service has restarted");
}

TEST(what_is_not_prometheus_text_is_refused_with_its_line)
{
    check_difference("a 1\n<html>", "",
                     "before:2: expected a metric's name and value, not \"<html>\"");
    check_difference("", "a{b=\"c} 1", "after:1: expected label=\"value\" or }, not \"b=\"c} 1\"");
    check_difference("", "404 page not found",
                     "after:1: expected a metric's name and value, not "
                     "\"404 page not found\"");
    check_difference("", "a 1,5", "after:1: expected a number, not \"1,5\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_give_differences_and_gauges_their_last_value),
        cmocka_unit_test(a_histogram_gives_the_quantiles_of_the_interval_alone),
        cmocka_unit_test(an_idle_summary_has_no_mean),
        cmocka_unit_test(a_counter_that_falls_fails_the_trial),
        cmocka_unit_test(what_is_not_prometheus_text_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
