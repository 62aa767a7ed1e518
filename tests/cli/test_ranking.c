/* Rankings of simulated commands on a machine that drifts. */
#include "report/model/ranking_sheet.h"
#include "support/unit.h"

static double noise(uint64_t *counter)
{
    ++*counter;
    return 1 + 0.06 * (double)(hash_bytes(counter, sizeof *counter, 0) >> 11) * 0x1p-53;
}

static void simulate(struct record *record, const double *work, size_t commands, uint32_t rounds,
                     uint64_t *counter)
{
    for (uint32_t round = 1; round <= rounds; round++) {
        for (size_t i = 0; i < commands; i++) {
            uint32_t cell = record_cell(record, (char[]){(char)('a' + i), '\0'});
            uint32_t wall = record_metric(record, "wall_seconds");
            trial_set_real(record_add_trial(record, cell, round, SIDE_CANDIDATE, 0), wall,
                           work[i] * noise(counter) * (1 + round / 10.0));
        }
    }
}

TEST(commands_are_ranked_by_their_work_with_intervals_that_hold_it)
{
    struct record record = {0};
    struct ranking ranking = {0};
    simulate(&record, (double[]){2.3, 1, 1.1}, 3, 40, &(uint64_t){0});
    ranking_find(&record, &ranking);
    assert_string_equal(ranking.items[0].cell->name, "b");
    assert_string_equal(ranking.items[1].cell->name, "c");
    assert_true(ranking.items[1].interval[0] < 1.1 && ranking.items[1].interval[1] > 1.1);
    assert_string_equal(phrase_rank(&ranking, &ranking.items[0]).text, "fastest");
    assert_contains(phrase_rank(&ranking, &ranking.items[2]).text, "2.3× slower (2.");
    vector_free(&ranking);
    record_free(&record);
}

TEST(equal_commands_are_told_apart_in_at_most_one_ranking_of_a_hundred)
{
    uint64_t counter = 0;
    size_t claims = 0;
    for (int run = 0; run < 3000; run++) {
        struct record record = {0};
        struct ranking ranking = {0};
        simulate(&record, (double[]){1, 1, 1}, 3, 30, &counter);
        ranking_find(&record, &ranking);
        claims += ranking.items[1].interval[0] > 1 || ranking.items[2].interval[0] > 1;
        assert_false(isnan(ranking.items[1].interval[0]));
        vector_free(&ranking);
        record_free(&record);
    }
    assert_in_range(claims, 1, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_are_ranked_by_their_work_with_intervals_that_hold_it),
        cmocka_unit_test(equal_commands_are_told_apart_in_at_most_one_ranking_of_a_hundred),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
