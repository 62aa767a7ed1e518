/* Signed gauges that threads contend for. */
#include "lib/library_test.h"

/* As if threads had collided: each takes a lane at its next change. */
static tare_gauge contended(const char *name)
{
    tare_gauge gauge = tare_gauge_new(name, NULL);
    entry_of(gauge.id)->shared->collisions = 1000;
    tare_gauge_add(gauge, 0);
    require(((struct shared_stripe *)shelf_find(gauge.id))->origin);
    return gauge;
}

static void *raise_and_lower(void *gauge)
{
    for (int i = 0; i < REPEATS(500000); i++) {
        tare_gauge_add(*(tare_gauge *)gauge, 3);
        tare_gauge_sub(*(tare_gauge *)gauge, 5);
    }
    return NULL;
}

TEST(lanes_lose_no_change_and_set_replaces_them_all)
{
    tare_gauge gauge = contended("laned");
    run_threads(4, raise_and_lower, &gauge);
    assert_int_equal(tare_gauge_get(gauge), -8 * REPEATS(500000));
    assert_int_equal(own("laned")->value.as_signed, -8 * REPEATS(500000));
    tare_gauge_set(gauge, 10);
    tare_gauge_add(gauge, 1);
    assert_int_equal(own("laned")->value.as_signed, 11);
}

TEST(a_gauge_with_lanes_still_saturates)
{
    tare_gauge gauge = contended("pinned");
    tare_gauge_set(gauge, INT64_MAX - 1);
    tare_gauge_add(gauge, 5);
    assert_int_equal(tare_gauge_get(gauge), INT64_MAX);
    tare_gauge_set(gauge, 0);
    for (int i = 0; i < 1000; i++)
        tare_gauge_sub(gauge, INT64_C(1) << 54);
    tare_gauge_sub(gauge, 1);
    assert_int_equal(tare_gauge_get(gauge), INT64_MIN);
    tare_gauge_add(gauge, INT64_MAX);
    tare_gauge_sub(gauge, INT64_MIN);
    assert_int_equal(own("pinned")->value.as_signed, INT64_MAX);
}

static void check_inherited(void)
{
    tare_gauge_add(tare_gauge_new("inherited", NULL), 1);
    require(own("inherited")->value.as_signed == 8);
}

TEST(a_forked_child_keeps_the_whole_value)
{
    tare_gauge_add(contended("inherited"), 7);
    assert_int_equal(wait_for(start_child(check_inherited)), 0);
}

TEST(lanes_go_with_their_series)
{
    tare_family *family = tare_family_new(TARE_KIND_GAUGE, "churned", NULL, NULL);
    uint64_t bytes = 0;
    for (int i = 0; i < 2000; i++) {
        tare_gauge gauge = contended("churned");
        tare_gauge_add(gauge, 2);
        assert_int_equal(tare_gauge_get(gauge), 2);
        assert_true(tare_family_remove(family, NULL, 0));
        bytes = i == 4 ? segment_bytes() : bytes;
    }
    assert_int_equal(segment_bytes(), bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_lose_no_change_and_set_replaces_them_all),
        cmocka_unit_test(a_gauge_with_lanes_still_saturates),
        cmocka_unit_test(a_forked_child_keeps_the_whole_value),
        cmocka_unit_test(lanes_go_with_their_series),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
