/* The change-point search: what it finds, and how seldom it is wrong under any noise. */
#include "history/shifts.h"

#include <stdio.h>

#include "support/unit.h"

enum { SERIES = 200, MOST_POINTS = 400 };

static unsigned short seed[3] = {1, 2, 3};

static double uniform(void)
{
    return erand48(seed);
}

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - uniform()));
    return radius * cos(2 * M_PI * uniform());
}

static double bell(void)
{
    return 100 + 5 * normal();
}

static double skewed(void)
{
    return 100 - 10 * log(1 - uniform());
}

static double heavy_tailed(void)
{
    return 1000 + 20 * tan(M_PI * (uniform() - 0.5));
}

static double with_outliers(void)
{
    return uniform() < 0.05 ? 2 * bell() : bell();
}

static double two_modes(void)
{
    double mode = uniform() < 0.2 ? 130 : 100;
    return mode + normal();
}

static double small_count(void)
{
    return uniform() < 0.1 ? 4 : 3;
}

static double flat_topped(void)
{
    return 100 + 20 * uniform();
}

static size_t count_shifts(const double *values, size_t count, double least_change)
{
    struct shifts shifts = find_shifts(values, count, least_change);
    size_t found = shifts.count;
    vector_free(&shifts);
    return found;
}

TEST(at_most_one_flat_series_in_twenty_has_a_shift_whatever_its_noise)
{
    double (*const noises[])(void) = {bell,      skewed,      heavy_tailed, with_outliers,
                                      two_modes, small_count, flat_topped};
    static const size_t lengths[] = {10, 20, 50, 100, MOST_POINTS};
    double values[MOST_POINTS];
    for (size_t noise = 0; noise < COUNT_OF(noises); noise++) {
        for (size_t length = 0; length < COUNT_OF(lengths); length++) {
            size_t wrong = 0;
            for (size_t series = 0; series < SERIES; series++) {
                for (size_t i = 0; i < lengths[length]; i++)
                    values[i] = noises[noise]();
                wrong += count_shifts(values, lengths[length], 0) > 0;
            }
            printf("noise %zu, %zu points: %zu of %d\n", noise, lengths[length], wrong, SERIES);
            assert_in_range(wrong, 0, SERIES / 20);
        }
    }
}

TEST(a_step_of_three_deviations_is_found_near_its_place)
{
    size_t found = 0;
    double values[60];
    for (size_t series = 0; series < SERIES; series++) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = with_outliers() + (i >= 40 ? 15 : 0);
        struct shifts shifts = find_shifts(values, COUNT_OF(values), 0.02);
        found += shifts.count == 1 && shifts.items[0].index >= 37 && shifts.items[0].index <= 43;
        vector_free(&shifts);
    }
    printf("found %zu of %d\n", found, SERIES);
    assert_in_range(found, SERIES * 9 / 10, SERIES);
}

TEST(a_count_that_does_not_vary_shifts_at_its_exact_place_even_from_zero)
{
    static const double values[] = {0, 0, 0, 0, 0, 3, 3, 3, 3, 3};
    struct shifts shifts = find_shifts(values, COUNT_OF(values), 0.02);
    assert_int_equal(shifts.count, 1);
    assert_int_equal(shifts.items[0].index, 5);
    assert_near(shifts.items[0].before, 0, 0);
    assert_near(shifts.items[0].after, 3, 0);
    vector_free(&shifts);
}

TEST(one_or_two_outliers_are_no_shift_however_large_and_wherever_they_lie)
{
    double values[40];
    for (size_t place = 0; place + 1 < COUNT_OF(values); place++) {
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = 100 + (double)(i % 3);
        values[place] = 1e300;
        assert_int_equal(count_shifts(values, COUNT_OF(values), 0), 0);
        values[place + 1] = 1e300;
        assert_int_equal(count_shifts(values, COUNT_OF(values), 0), 0);
    }
}

TEST(steps_below_the_least_change_count_once_they_add_up)
{
    double values[100];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = 100 + floor((double)i / 10);
    assert_int_equal(count_shifts(values, COUNT_OF(values), 0), 9);
    assert_int_equal(count_shifts(values, 20, 0.02), 0);
    assert_in_range(count_shifts(values, COUNT_OF(values), 0.02), 1, 4);
}

TEST(a_series_of_zeros_or_of_extremes_has_no_shift)
{
    double values[30] = {0};
    assert_int_equal(count_shifts(values, COUNT_OF(values), 0), 0);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = i % 2 ? 1.7e308 : -1.7e308;
    assert_int_equal(count_shifts(values, COUNT_OF(values), 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_most_one_flat_series_in_twenty_has_a_shift_whatever_its_noise),
        cmocka_unit_test(a_step_of_three_deviations_is_found_near_its_place),
        cmocka_unit_test(a_count_that_does_not_vary_shifts_at_its_exact_place_even_from_zero),
        cmocka_unit_test(one_or_two_outliers_are_no_shift_however_large_and_wherever_they_lie),
        cmocka_unit_test(steps_below_the_least_change_count_once_they_add_up),
        cmocka_unit_test(a_series_of_zeros_or_of_extremes_has_no_shift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
