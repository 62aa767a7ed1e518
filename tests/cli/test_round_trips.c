/* What is written reads back the same, on seeded random records and contracts. */
#include "contract/contract.h"
#include "formats/input.h"
#include "formats/table.h"
#include "record/record_json.h"
#include "support/random.h"
#include "support/unit.h"

enum { CASES = 200 };

/* Text that some format must quote or escape. The number keeps it distinct. */
static char *odd_text(uint64_t *random, unsigned number)
{
    static const char *const pieces[] = {"a",    " ", ",",   ";", "\"", "'",   "\\", "\n",
                                         "\t",   "=", "-",   "#", ":",  "{",   "%",  "é",
                                         "日本", "😀", "1.5", "/", "*",  "null"};
    struct buffer text = {0};
    for (uint32_t left = 1 + random_below(random, 5); left > 0; left--)
        buffer_append_text(&text, RANDOM_CHOICE(random, pieces));
    buffer_printf(&text, "%u", number);
    return buffer_take(&text);
}

static double random_real(uint64_t *random)
{
    return ldexp((double)(next_random(random) >> 11 | 1), (int)random_below(random, 50) - 85);
}

/* What a format has a place for. */
struct capacity {
    bool two_sides, odd_names, more_metrics, failures;
};

static void fill_trial(struct record *record, struct trial *trial, struct capacity capacity,
                       uint64_t *random)
{
    if (capacity.failures && random_below(random, 8) == 0) {
        trial->failure = odd_text(random, 0);
        return;
    }
    trial_set_real(trial, record_metric(record, "wall_seconds"), random_real(random));
    if (!capacity.more_metrics)
        return;
    trial_set_unsigned(trial, record_metric(record, "allocs"),
                       next_random(random) >> random_below(random, 64));
    if (capacity.odd_names && random_below(random, 2))
        trial_set_signed(trial, record_metric(record, "level{of=\"a,b\"}"),
                         -(int64_t)(next_random(random) >> 1));
}

static struct record random_record(struct capacity capacity, unsigned number)
{
    uint64_t random = random_for_case(number);
    struct record record = {.design = DESIGN_BLOCKS};
    for (uint32_t left = 1 + random_below(&random, 4); left > 0; left--) {
        char *name =
            capacity.odd_names ? odd_text(&random, left) : format_text("BenchmarkSort/n=%u", left);
        uint32_t cell = record_cell(&record, name);
        free(name);
        for (uint32_t round = 1, rounds = 1 + random_below(&random, 6); round <= rounds; round++)
            for (enum side side = !capacity.two_sides; side < SIDE_COUNT; side++)
                fill_trial(&record,
                           record_add_trial(&record, cell, round, side, record.trials.count + 1),
                           capacity, &random);
    }
    return record;
}

/* Every trial with all its digits, cell by cell. The caller frees it. */
static char *trials_as_text(const struct record *record)
{
    static const char *const metrics[] = {"wall_seconds", "allocs", "level{of=\"a,b\"}"};
    struct buffer out = {0};
    VECTOR_EACH (cell, &record->cells) {
        VECTOR_EACH (index, &cell->trials) {
            const struct trial *trial = &record->trials.items[*index];
            buffer_printf(&out, "\n[%s] %u %s [%s]", cell->name, trial->round,
                          side_names[trial->side], trial->failure ? trial->failure : "");
            for (size_t i = 0; i < COUNT_OF(metrics); i++) {
                const struct metric *metric = record_find_metric(record, metrics[i]);
                const struct value *value =
                    metric ? trial_find(trial, (uint32_t)(metric - record->metrics.items)) : NULL;
                buffer_append_char(&out, ' ');
                if (value)
                    buffer_append_value(&out, value);
            }
        }
    }
    return buffer_take(&out);
}

static void assert_round_trips(const char *format, struct capacity capacity)
{
    struct error error;
    for (unsigned number = 0; number < CASES; number++) {
        struct record record = random_record(capacity, number);
        struct record copy = {0};
        struct buffer file = {0};
        if (!format_find(format, FORMAT_WRITE, &error)->write(&record, &file, &error) ||
            !input_parse_record(file.data, file.length, "file", NULL, &copy, &error))
            fail_msg("case %u: %s\n%s", number, error.message, buffer_text(&file));
        char *texts[] = {trials_as_text(&record), trials_as_text(&copy)};
        if (!text_equals(texts[0], texts[1]))
            fail_msg("case %u:%s\nbecame%s", number, texts[0], texts[1]);
        free(texts[0]);
        free(texts[1]);
        buffer_free(&file);
        record_free(&copy);
        record_free(&record);
    }
}

TEST(a_record_keeps_every_trial)
{
    assert_round_trips("tare", (struct capacity){true, true, true, true});
}

TEST(csv_keeps_every_trial)
{
    assert_round_trips("csv", (struct capacity){true, true, true, true});
}

TEST(go_keeps_every_digit)
{
    assert_round_trips("go", (struct capacity){.more_metrics = true});
}

TEST(hyperfine_keeps_names_and_times)
{
    assert_round_trips("hyperfine", (struct capacity){.odd_names = true});
}

static struct contract random_contract(unsigned number)
{
    uint64_t random = random_for_case(number);
    struct contract contract = {0};
    contract_init(&contract);
    contract.name = odd_text(&random, 0);
    contract.alpha = (1 + random_below(&random, 200)) / 1000.0;
    contract.max_time_seconds = random_real(&random);
    contract.rounds.most += random_below(&random, 1000);
    for (unsigned left = 1 + random_below(&random, 3); left > 0; left--) {
        struct contract_cell *cell = vector_push(&contract.cells);
        cell->id = odd_text(&random, left);
        cell->run = odd_text(&random, left);
        text_pairs_set(&cell->env, "VALUE", cell->run);
        struct budget *budget = budgets_add(&cell->budgets, "wall");
        budget->max_worse = (1 + random_below(&random, 9999)) / 100.0 / 100; /* as it is parsed */
        budget->slack = (struct amount){true, random_real(&random), UNIT_SECONDS};
    }
    return contract;
}

TEST(a_sealed_contract_reads_back_with_the_same_terms_and_digest)
{
    for (unsigned number = 0; number < CASES; number++) {
        struct contract built = random_contract(number);
        struct contract sealed = random_contract(number);
        struct contract read = {0};
        struct error error;
        if (!contract_seal(&sealed, &error) ||
            !contract_parse(sealed.bytes.data, sealed.bytes.length, "sealed", &read, &error) ||
            !contract_seal(&read, &error))
            fail_msg("case %u: %s", number, error.message);
        assert_string_equal(read.digest.hex, sealed.digest.hex);
        assert_string_equal(read.name, built.name);
        assert_near(read.alpha, built.alpha, 0);
        assert_near(read.max_time_seconds, built.max_time_seconds, 0);
        assert_int_equal(read.rounds.most, built.rounds.most);
        assert_int_equal(read.cells.count, built.cells.count);
        for (size_t i = 0; i < built.cells.count; i++) {
            const struct contract_cell *a = &read.cells.items[i];
            const struct contract_cell *b = &built.cells.items[i];
            assert_string_equal(a->id, b->id);
            assert_string_equal(a->run, b->run);
            assert_string_equal(text_pairs_get(&a->env, "VALUE"), b->run);
            assert_near(a->budgets.items->max_worse, b->budgets.items->max_worse, 0);
            assert_near(a->budgets.items->slack.value, b->budgets.items->slack.value, 0);
        }
        contract_free(&built);
        contract_free(&sealed);
        contract_free(&read);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_keeps_every_trial),
        cmocka_unit_test(csv_keeps_every_trial),
        cmocka_unit_test(go_keeps_every_digit),
        cmocka_unit_test(hyperfine_keeps_names_and_times),
        cmocka_unit_test(a_sealed_contract_reads_back_with_the_same_terms_and_digest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
