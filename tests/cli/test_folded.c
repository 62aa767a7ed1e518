/* Sorting samples into stages. */
#include "runner/profile/folded.h"
#include "support/unit.h"

static void assert_stacks(const struct folded_profile *profile, const char *stage,
                          const char *expected)
{
    size_t index = name_table_find(&profile->stages, stage, strlen(stage));
    assert_true(index < profile->stacks.count);
    struct buffer text = {0};
    folded_write(&profile->stacks.items[index], &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

TEST(samples_go_to_the_stages_that_were_open_in_their_process)
{
    struct timed_sample samples[] = {{7, 1000000030, 1000, "my program;main;f"},
                                     {7, 1000000010, 1000, "my program;main;f"},
                                     {8, 1000000011, 1000, "other;g"},
                                     {9, 1000000012, 3000, "child;h"}};
    char log[] = "7 1000000009 1000000015 load\n7 1000000005 1000000020 load\n"
                 "8 1000000040 1000000050 idle\nnonsense\n";
    FILE *log_stream = fmemopen(log, strlen(log), "r");
    struct folded_profile profile = {0};
    folded_add(&profile, &(struct timed_samples){samples, COUNT_OF(samples), 0}, log_stream,
               "step");
    assert_stacks(&profile, "step/load", "my program;main;f 1\nchild;h 3\n");
    assert_stacks(&profile, "step/idle", "");
    assert_stacks(&profile, "step", "my program;main;f 2\nother;g 1\nchild;h 3\n");
    assert_int_equal(profile.stacks.count, 4);
    folded_free(&profile);
    fclose(log_stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_go_to_the_stages_that_were_open_in_their_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
