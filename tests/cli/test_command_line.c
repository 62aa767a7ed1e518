/* Splitting and quoting commands, with /bin/sh as the oracle. */
#include "support/unit.h"

#include <stdio.h>

#include "process/command_line.h"

static void assert_split_as_the_shell_does(const char *command)
{
    struct text_list words = {0};
    struct buffer ours = {0};
    assert_true(command_split(command, &words));
    VECTOR_EACH (word, &words)
        buffer_printf(&ours, "<%s>", *word);
    char *script = format_text("printf '<%%s>' %s", command);
    char theirs[256] = "";
    FILE *shell = popen(script, "r");
    assert_true(fread(theirs, 1, sizeof theirs - 1, shell) > 0);
    assert_int_equal(pclose(shell), 0);
    assert_string_equal(buffer_text(&ours), theirs);
    free(script);
    buffer_free(&ours);
    text_list_free(&words);
}

TEST(quotes_and_escapes_need_no_shell)
{
    const char *const commands[] = {
        "  ls\t-l ",         "python3 -c 'print(1 < 2); $x'", "a \"b 'c'\" '' d\\ e",
        "a \"\\$x\\y\\\"\"", "a b#c d~ --level=3 {n} 100%",   "a'b'\"c\" \\*",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_split_as_the_shell_does(commands[i]);
}

TEST(shell_syntax_is_recognised)
{
    const char *const commands[] = {
        "a | b", "a > b", "a; b",   "a &",  "a $X",   "a \"$X\"",  "a `b`", "a *.c",
        "a ~/b", "a # b", "X=1 a",  "cd a", "exit 3", "(a)",       "a\nb",  "a 'b",
        "! a",   ": b",   "a \\\n", "",     "a [b]",  "{ a b c }", "a <in",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!command_needs_shell(commands[i]))
            fail_msg("\"%s\" was taken as plain", commands[i]);
}

TEST(quoted_words_come_back_as_they_were)
{
    const char *const given[] = {"X=1", "", "it's", "a b", "$HOME", "*", "\n", "\\", "~", "é"};
    struct buffer command = {0};
    struct text_list words = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        command_append_word(&command, given[i]);
    assert_true(command_split(command.data, &words));
    assert_int_equal(words.count, COUNT_OF(given));
    for (size_t i = 0; i < COUNT_OF(given); i++)
        assert_string_equal(words.items[i], given[i]);
    assert_split_as_the_shell_does(command.data);
    buffer_free(&command);
    text_list_free(&words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_and_escapes_need_no_shell),
        cmocka_unit_test(shell_syntax_is_recognised),
        cmocka_unit_test(quoted_words_come_back_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
