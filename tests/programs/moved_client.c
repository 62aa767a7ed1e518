/* A program that has moved from another client. With an argument it adds that many bytes, which
   may be a negative number. */
#include <stdlib.h>
#include <tare/tare.h>

int main(int count, char **words)
{
    tare_info_set("build_info", "The release.", (const char *[]){"version"}, TARE_LABELS("2.1"));
    tare_family *hits = tare_family_new(
        TARE_KIND_COUNTER, "hits", "Hits.",
        &(tare_family_options){TARE_LABELS("pid"), .flags = TARE_FAMILY_EXACT_NAME});
    tare_counter_mirror(tare_counter_with(hits, TARE_LABELS("7")), 3);

    tare_double_histogram ratios =
        tare_double_histogram_new("ratio", "Ratios.", (double[]){0.25, 0.5}, 2);
    tare_double_histogram waits = tare_double_histogram_new("wait_seconds", "Waits.", NULL, 0);
    const double values[] = {-1.5, 0.25, 0.25, 0.375, 2};
    for (size_t i = 0; i < 5; i++) {
        tare_double_histogram_record(ratios, values[i]);
        tare_double_histogram_record(waits, i < 4 ? 0.002 : 0.09);
    }
    tare_counter_add(tare_counter_new("bytes_total", "Bytes."),
                     count > 1 ? (uint64_t)strtoll(words[1], NULL, 10) : 0);
}
