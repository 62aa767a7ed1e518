/* Demangling, and telling the standard libraries' functions from the user's. */
#include "base/vector.h"
#include "profile/names.h"
#include "support/unit.h"

TEST(a_name_reads_as_its_author_wrote_it)
{
    static const char *const cases[][2] = {
        {"parse.part.0.cold", "parse"},
        {"_ZN6search5Index3addERKSt6vectorIiSaIiEE", "search::Index::add"},
        {"_ZN12_GLOBAL__N_14hashIiEEmT_.isra.0", "hash"},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "std::operator<<"},
        {"_ZNK1AIiEclEv", "A::operator()"},
        {"_ZN4book5Level4find17h0123456789abcdefE", "book::Level::find"},
        {"_RNvCs1234_4book4sign", "book::sign"},
        {"main.(*router).flush", "main.(*router).flush"},
        {"runtime.futex.abi0", "runtime.futex"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *name = name_readable(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

TEST(standard_libraries_are_told_from_the_users_code)
{
    assert_true(name_is_standard("std::sort", NULL, false));
    assert_true(name_is_standard("<alloc::vec::Vec as core::clone::Clone>::clone", NULL, false));
    assert_true(name_is_standard("<&T as core::fmt::Display>::fmt", NULL, false));
    assert_true(name_is_standard("memcpy", NULL, false));
    assert_true(name_is_standard("_mm_add_ps", "/usr/lib/gcc/x/12/include/xmmintrin.h", false));
    assert_true(name_is_standard("encoding/json.Marshal", NULL, true));
    assert_false(name_is_standard("<book::Level as core::clone::Clone>::clone", NULL, false));
    assert_false(name_is_standard("<u32 as book::Price>::round", NULL, false));
    assert_false(name_is_standard("core::Engine::step", "/app/src/engine.cpp", false));
    assert_false(name_is_standard("core::parse", "/app/core/src/lib.rs", false));
    assert_false(name_is_standard("step", "/app/src/runtime/step.c", false));
    assert_false(name_is_standard("index", "index.c", false));
    assert_false(name_is_standard("go.uber.org/zap.New", NULL, true));
    assert_false(name_is_standard("shop/cart.Total", NULL, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_reads_as_its_author_wrote_it),
        cmocka_unit_test(standard_libraries_are_told_from_the_users_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
