/* The schedule, driven by a fake lane that runs nothing and has a clock of its own. */
#include "support/unit.h"

#include "runner/schedule/schedule.h"

enum { MOST_FAKE_CELLS = 4 };

struct fake {
    struct contract contract;
    struct schedule schedule;
    struct cell_progress cells[MOST_FAKE_CELLS];
    VECTOR(struct slot) slots;
    unsigned begun[MOST_FAKE_CELLS];
    uint32_t decided_at[MOST_FAKE_CELLS]; /* a round; 0 for never */
    uint64_t failing_order, interrupted_order;
    double now; /* a trial takes a second, and a cell's setup a hundred */
};

static enum step begin_cell(void *context, size_t cell, struct error *error)
{
    struct fake *fake = context;
    (void)error;
    fake->begun[cell]++;
    fake->now += 100;
    return STEP_DONE;
}

static enum step run_trial(void *context, const struct slot *slot, struct error *error)
{
    struct fake *fake = context;
    (void)error;
    if (slot->order == fake->interrupted_order)
        return STEP_INTERRUPTED;
    *vector_push(&fake->slots) = *slot;
    fake->now++;
    return slot->order == fake->failing_order ? STEP_FAILED : STEP_DONE;
}

static bool end_round(void *context, size_t cell, bool *decided, struct error *error)
{
    const struct fake *fake = context;
    (void)error;
    *decided = fake->cells[cell].rounds == fake->decided_at[cell];
    return true;
}

static double seconds_now(void *context)
{
    return ((struct fake *)context)->now;
}

static void set_up(struct fake *fake, const struct rule *rule, size_t cells, uint64_t least,
                   uint64_t most)
{
    *fake = (struct fake){.schedule = {&fake->contract, .seed = 7, .at.cells = fake->cells}};
    contract_init(&fake->contract);
    fake->contract.rule = rule;
    fake->contract.rounds = (struct round_limits){least, most};
    for (size_t i = 0; i < cells; i++)
        vector_push(&fake->contract.cells)->id = format_text("cell-%zu", i);
}

static enum step run(struct fake *fake)
{
    struct error error;
    return schedule_in_turn(
        &fake->schedule,
        &(struct executor){fake, begin_cell, run_trial, end_round, seconds_now, NULL}, &error);
}

static void tear_down(struct fake *fake)
{
    contract_free(&fake->contract);
    vector_free(&fake->slots);
}

/* Who went first in each of a cell's rounds, as "RCCR...". The caller frees it. */
static char *coins(const struct fake *fake, size_t cell)
{
    struct buffer text = {0};
    for (size_t i = 0; i < fake->slots.count; i += 2)
        if (fake->slots.items[i].cell == cell)
            buffer_append_char(&text, "RC"[fake->slots.items[i].side]);
    return buffer_take(&text);
}

static void assert_coins(const struct fake *fake, size_t cell, const char *expected)
{
    char *actual = coins(fake, cell);
    assert_string_equal(actual, expected);
    free(actual);
}

TEST(the_two_trials_of_a_pair_are_adjacent)
{
    struct fake fake;
    set_up(&fake, &paired_rule, 3, 10, 20);
    assert_int_equal(run(&fake), STEP_DONE);
    assert_int_equal(fake.slots.count, 3 * 20 * 2);
    for (size_t i = 0; i < fake.slots.count; i += 2) {
        const struct slot *pair = &fake.slots.items[i];
        assert_true(pair[0].cell == i / 2 % 3 && pair[1].cell == pair[0].cell);
        assert_true(pair[0].round == i / 6 + 1 && pair[1].round == pair[0].round);
        assert_true(pair[0].order == i + 1 && pair[1].order == i + 2);
        assert_int_not_equal(pair[0].side, pair[1].side);
    }
    assert_true(fake.begun[0] == 1 && fake.begun[1] == 1 && fake.begun[2] == 1);
    tear_down(&fake);
}

TEST(the_coin_is_fair_and_follows_neither_the_last_round_nor_another_cell)
{
    struct fake fake;
    set_up(&fake, &paired_rule, 2, 10, 10000);
    run(&fake);
    char *own = coins(&fake, 0);
    char *other = coins(&fake, 1);
    double heads = 0, like_last = 0, like_other = 0;
    for (size_t i = 1; own[i]; i++) {
        heads += own[i] == 'R';
        like_last += own[i] == own[i - 1];
        like_other += own[i] == other[i];
    }
    assert_near(heads, 5000, 200);
    assert_near(like_last, 5000, 200);
    assert_near(like_other, 5000, 200);
    free(own);
    free(other);
    tear_down(&fake);
}

TEST(a_shard_and_a_resumed_run_toss_the_coins_of_the_whole_run)
{
    struct fake fake;
    set_up(&fake, &paired_rule, 4, 10, 40);
    run(&fake);
    char *whole = coins(&fake, 3);
    tear_down(&fake);

    set_up(&fake, &paired_rule, 4, 10, 40);
    fake.schedule.shard = (struct shard){2, 2};
    run(&fake);
    assert_coins(&fake, 3, whole);
    assert_true(!fake.begun[0] && fake.begun[1] && !fake.begun[2]);
    tear_down(&fake);

    set_up(&fake, &paired_rule, 4, 10, 40);
    fake.cells[0].rounds = fake.cells[1].rounds = fake.decided_at[0] = 16;
    fake.cells[2].rounds = fake.cells[3].rounds = 15;
    fake.schedule.at.last_order = 124;
    run(&fake);
    assert_coins(&fake, 3, whole + 15);
    assert_true(fake.slots.items[0].cell == 2 && fake.slots.items[0].order == 125);
    assert_int_equal(fake.begun[0], 0);
    tear_down(&fake);
    free(whole);
}

TEST(spread_alternates_and_runs_every_round_whatever_the_time)
{
    struct fake fake;
    set_up(&fake, &spread_rule, 2, 5, 5);
    fake.contract.max_time_seconds = 1;
    run(&fake);
    assert_coins(&fake, 1, "RCRCR");
    tear_down(&fake);
}

TEST(a_decided_or_failed_cell_stops_and_the_others_go_on)
{
    struct fake fake;
    set_up(&fake, &paired_rule, 3, 10, 30);
    fake.decided_at[0] = 12;
    fake.failing_order = 9; /* the first trial of the second cell's second pair */
    run(&fake);
    assert_true(fake.cells[0].rounds == 12 && fake.cells[1].rounds == 2);
    assert_int_equal(fake.slots.count, 2 * (12 + 2 + 30));
    tear_down(&fake);
}

TEST(stop_at_failure_ends_the_whole_run)
{
    struct fake fake;
    set_up(&fake, &measuring_rule, 3, 10, 30);
    fake.schedule.stop_at_failure = true;
    fake.failing_order = 5;
    assert_int_equal(run(&fake), STEP_DONE);
    assert_int_equal(fake.slots.count, 5);
    tear_down(&fake);
}

static size_t trials_within(const struct rule *rule, size_t cells, double given, double by_default)
{
    struct fake fake;
    set_up(&fake, rule, cells, 10, 400);
    fake.contract.max_time_seconds = given;
    fake.schedule.default_seconds = by_default;
    run(&fake);
    size_t count = fake.slots.count;
    tear_down(&fake);
    return count;
}

TEST(the_default_time_waits_for_the_least_rounds_and_a_given_one_does_not)
{
    assert_int_equal(trials_within(&paired_rule, 1, 0, 5), 20);
    assert_int_equal(trials_within(&paired_rule, 1, 0, 300), 300);
    assert_int_equal(trials_within(&paired_rule, 1, 5, 300), 6);
    assert_int_equal(trials_within(&paired_rule, 1, 500, 300), 500);
}

TEST(time_never_cuts_the_first_round_nor_a_round_of_ranked_cells)
{
    assert_int_equal(trials_within(&paired_rule, 4, 1, 0), 8);
    assert_int_equal(trials_within(&paired_rule, 4, 9, 0), 10);
    assert_int_equal(trials_within(&measuring_rule, 4, 9, 0), 12);
}

TEST(ranked_cells_run_in_every_order_equally_often)
{
    struct fake fake;
    set_up(&fake, &measuring_rule, 3, 6000, 6000);
    run(&fake);
    double orders[3][3] = {0};
    for (const struct slot *round = fake.slots.items; round < fake.slots.items + 18000;
         round += 3) {
        assert_int_equal(1 << round[0].cell | 1 << round[1].cell | 1 << round[2].cell, 7);
        assert_int_equal(round->side, SIDE_CANDIDATE);
        orders[round[0].cell][round[1].cell]++;
    }
    for (size_t i = 0; i < 9; i++)
        assert_near(orders[i / 3][i % 3], i / 3 == i % 3 ? 0 : 1000, 120);
    tear_down(&fake);
}

TEST(an_interrupt_stops_in_the_middle_of_a_pair)
{
    struct fake fake;
    set_up(&fake, &paired_rule, 1, 10, 30);
    fake.interrupted_order = 8;
    assert_int_equal(run(&fake), STEP_INTERRUPTED);
    assert_true(fake.slots.count == 7 && fake.cells[0].rounds == 3);
    tear_down(&fake);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_two_trials_of_a_pair_are_adjacent),
        cmocka_unit_test(the_coin_is_fair_and_follows_neither_the_last_round_nor_another_cell),
        cmocka_unit_test(a_shard_and_a_resumed_run_toss_the_coins_of_the_whole_run),
        cmocka_unit_test(spread_alternates_and_runs_every_round_whatever_the_time),
        cmocka_unit_test(a_decided_or_failed_cell_stops_and_the_others_go_on),
        cmocka_unit_test(stop_at_failure_ends_the_whole_run),
        cmocka_unit_test(the_default_time_waits_for_the_least_rounds_and_a_given_one_does_not),
        cmocka_unit_test(time_never_cuts_the_first_round_nor_a_round_of_ranked_cells),
        cmocka_unit_test(ranked_cells_run_in_every_order_equally_often),
        cmocka_unit_test(an_interrupt_stops_in_the_middle_of_a_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
