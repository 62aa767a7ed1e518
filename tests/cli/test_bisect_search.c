/* The search for a commit, against made-up histories and noise, with many seeds. */
#include "bisect/search.h"

#include "support/unit.h"
#include "util/memory.h"

enum { COMMITS = 65, FORK = 20, MERGE = 40, BRANCH = COMMITS, TIP = BRANCH + 7, SEEDS = 300 };

/* Commits 0 to 64 are a line. With `merges`, BRANCH to TIP fork at FORK and come in at MERGE. */
struct world {
    double gains[TIP + 1]; /* what each commit adds */
    bool breaks[TIP + 1], is_known_broken[TIP + 1], is_built[TIP + 1];
    bool merges;
    double noise;
    size_t liar, lies; /* this commit reads 30% slow in its first so many pairs */
    unsigned short seed[3];
    size_t pairs, builds;
};

static double level(const struct world *world, size_t commit)
{
    double sum = 0;
    for (size_t i = 0; i <= TIP; i++) {
        bool has = commit < BRANCH ? i <= commit || (i >= BRANCH && commit >= MERGE)
                                   : i <= FORK || (i >= BRANCH && i <= commit);
        sum += has ? world->gains[i] : 0;
    }
    return sum;
}

/* A bell, and one trial in six hit by a burst. */
static double trial(struct world *world, size_t commit)
{
    double bell = sqrt(-2 * log(1 - erand48(world->seed))) * cos(2 * M_PI * erand48(world->seed));
    double burst = erand48(world->seed) < 1.0 / 6 ? -8 * log(1 - erand48(world->seed)) : 0;
    bool lies = commit == world->liar && world->lies;
    world->lies -= lies;
    world->builds += !world->is_built[commit];
    world->is_built[commit] = true;
    world->is_known_broken[commit] = world->breaks[commit];
    return level(world, commit) + world->noise * (bell + burst) + (lies ? 0.3 : 0);
}

static bool measure(void *context, struct comparison *comparison, const struct question *question)
{
    struct world *world = context;
    do {
        double change = trial(world, comparison->newer);
        change -= trial(world, comparison->older);
        if (world->breaks[comparison->older] || world->breaks[comparison->newer])
            break;
        *vector_push(&comparison->changes) = change;
        world->pairs++;
    } while (!question_is_answered(question));
    return true;
}

static bool is_broken(void *context, size_t commit)
{
    return ((struct world *)context)->is_known_broken[commit];
}

static bool branch(void *context, size_t merge, size_t parent, size_t number, struct line *line)
{
    (void)parent;
    if (!((struct world *)context)->merges || merge != MERGE || number)
        return false;
    *vector_push(line) = FORK;
    for (size_t commit = BRANCH; commit <= TIP; commit++)
        *vector_push(line) = commit;
    return true;
}

static void tell(void *context, enum finding_kind kind, const struct comparison *comparison,
                 size_t left)
{
    (void)context, (void)kind, (void)comparison, (void)left;
}

static struct search run(struct world *world, unsigned seed)
{
    memcpy(world->seed, (unsigned short[]){7, (unsigned short)(seed * 40503), (unsigned short)seed},
           sizeof world->seed);
    struct search search = {
        {world, measure, is_broken, branch, tell}, .least_change = 0.05, .most_pairs = 400};
    OWNED struct line line = {0};
    for (size_t commit = 0; commit < COMMITS; commit++)
        *vector_push(&line) = commit;
    assert_true(search_run(&search, &line));
    VECTOR_EACH (step, &search.steps)
        if (step->is_named && world->gains[step->newer] == 0)
            fail_msg("seed %u names %zu, which changed nothing", seed, step->newer);
    return search;
}

static bool names(const struct search *search, size_t commit)
{
    const struct step_found *step = search_main_step(search);
    return step && step->is_named && step->newer == commit;
}

/* In how many of the seeds it names that commit, with that many steps in all. */
static unsigned count_right(struct world world, size_t commit, size_t steps)
{
    unsigned right = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct world copy = world;
        SCOPED(search) search = run(&copy, seed);
        right += names(&search, commit) && search.steps.count == steps;
    }
    return right;
}

TEST(with_no_noise_any_commit_is_found_in_few_builds_and_pairs)
{
    for (size_t culprit = 1; culprit < COMMITS; culprit++) {
        struct world world = {0};
        world.gains[culprit] = culprit % 2 ? 0.1 : -0.1;
        SCOPED(search) search = run(&world, 0);
        assert_true(names(&search, culprit));
        assert_in_range(world.builds, 2, 8);
        assert_in_range(world.pairs, 17, 75);
    }
}

TEST(a_tenth_is_named_through_noise_as_large_as_itself_and_broken_commits)
{
    unsigned right = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        size_t culprit = 1 + seed % (COMMITS - 1);
        struct world world = {.noise = 0.07};
        world.gains[culprit] = 0.1;
        for (size_t commit = 1; commit < COMMITS - 1; commit++)
            world.breaks[commit] = (commit + seed) % 7 == 0 && culprit - commit > 1;
        SCOPED(search) search = run(&world, seed);
        right += names(&search, culprit);
    }
    assert_in_range(right, SEEDS * 98 / 100, SEEDS);
}

TEST(hopeless_noise_or_no_change_names_no_wrong_commit)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct world hopeless = {.gains[30] = 0.1, .noise = 0.3};
        SCOPED(search) any = run(&hopeless, seed);
        assert_true(any.steps.count || any.is_in_doubt || fabs(any.total) <= any.least_change);
        struct world flat = {.noise = 0.05};
        SCOPED(search) none = run(&flat, seed);
        assert_int_equal(none.steps.count, 0);
    }
}

TEST(a_step_that_reads_wrong_for_a_while_is_put_right)
{
    struct world world = {.gains[50] = 0.1, .noise = 0.01, .liar = 32, .lies = 8};
    assert_int_equal(count_right(world, 50, 1), SEEDS);
}

TEST(a_broken_parent_leaves_a_range)
{
    struct world world = {.gains[30] = 0.1, .breaks = {[28] = true, [29] = true}};
    SCOPED(search) search = run(&world, 0);
    const struct step_found *step = search_main_step(&search);
    assert_true(!step->is_named && step->older == 27 && step->newer == 30);
}

TEST(several_steps_are_each_named_though_each_is_within_the_budget)
{
    struct world world = {.gains = {[9] = 0.03, [33] = 0.045, [60] = 0.03}, .noise = 0.003};
    assert_in_range(count_right(world, 33, 3), SEEDS * 98 / 100, SEEDS);
}

TEST(a_creep_with_no_step_is_a_range)
{
    struct world world = {0};
    for (size_t commit = 1; commit < COMMITS; commit++)
        world.gains[commit] = 0.002;
    SCOPED(search) search = run(&world, 0);
    assert_int_equal(search.steps.count, 1);
    assert_false(search.steps.items[0].is_named);
}

TEST(a_larger_loss_that_was_reverted_is_not_the_culprit)
{
    struct world world = {.gains = {[10] = 0.5, [45] = -0.5, [55] = 0.1}, .noise = 0.005};
    assert_int_equal(count_right(world, 55, 3), SEEDS);
}

TEST(a_merge_is_named_only_for_what_its_branch_did_not_bring)
{
    struct world in_branch = {.merges = true, .gains[BRANCH + 2] = 0.1, .noise = 0.05};
    assert_in_range(count_right(in_branch, BRANCH + 2, 1), SEEDS * 97 / 100, SEEDS);
    in_branch.breaks[MERGE] = in_branch.breaks[TIP] = in_branch.breaks[FORK] = true;
    assert_in_range(count_right(in_branch, BRANCH + 2, 1), SEEDS * 97 / 100, SEEDS);
    struct world in_merge = {.merges = true, .gains[MERGE] = 0.1, .noise = 0.03};
    assert_in_range(count_right(in_merge, MERGE, 1), SEEDS * 97 / 100, SEEDS);
    struct world hidden = {.merges = true, .gains[TIP] = 0.1, .breaks[TIP] = true};
    SCOPED(search) search = run(&hidden, 0);
    assert_false(search_main_step(&search)->is_named);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_noise_any_commit_is_found_in_few_builds_and_pairs),
        cmocka_unit_test(a_tenth_is_named_through_noise_as_large_as_itself_and_broken_commits),
        cmocka_unit_test(hopeless_noise_or_no_change_names_no_wrong_commit),
        cmocka_unit_test(a_step_that_reads_wrong_for_a_while_is_put_right),
        cmocka_unit_test(a_broken_parent_leaves_a_range),
        cmocka_unit_test(several_steps_are_each_named_though_each_is_within_the_budget),
        cmocka_unit_test(a_creep_with_no_step_is_a_range),
        cmocka_unit_test(a_larger_loss_that_was_reverted_is_not_the_culprit),
        cmocka_unit_test(a_merge_is_named_only_for_what_its_branch_did_not_bring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
