/* Parses a command line against a command's flag tables. A flag is matched
   whole: getopt_long takes abbreviations, which any new flag would break. */
#include "commands/command.h"

#include "util/file.h"
#include "util/units.h"

static bool store(const struct flag *flag, void *field, const char *value, struct error *error)
{
    struct flag_count *count = field;
    struct flag_duration *duration = field;
    unsigned choice = 0;
    switch (flag->type) {
    case FLAG_SWITCH:
        *(bool *)field = true;
        return true;
    case FLAG_TEXT:
        *(const char **)field = value;
        return true;
    case FLAG_LIST:
        text_list_add(field, value);
        return true;
    case FLAG_COUNT:
        count->given = true;
        return parse_count(value, &count->value, error);
    case FLAG_DURATION:
        duration->given = true;
        return parse_duration(value, &duration->seconds, error);
    case FLAG_CHOICE:
        if (!text_choose(value, flag->choices, &choice, error))
            return false;
        *count = (struct flag_count){true, choice};
        return true;
    }
    return false;
}

static bool refuse_unknown(const struct command *command, const char *word, struct error *error)
{
    OWNED char *typed = copy_bytes(word, strcspn(word, "="));
    struct suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    EACH_FLAG (group, flag, command)
        suggestion_offer(&suggestion, flag->name);
    if (suggestion.nearest)
        return fail(error, "unknown flag %s; did you mean --%s?", typed, suggestion.nearest);
    return fail(error, "unknown flag %s; see tare %s --help", typed, command->name);
}

struct parser {
    const struct command *command;
    char *options;
    char **next;
    char **end;
    struct text_list seen;
    struct arguments arguments;
    bool help;
    bool all_flags;
};

static bool parse_flag(struct parser *parser, const char *word, struct error *error)
{
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    EACH_FLAG (group, flag, parser->command) {
        if (word[1] != '-' || strlen(flag->name) != length - 2 ||
            !text_starts_with(word + 2, flag->name))
            continue;
        if (flag->type == FLAG_SWITCH && value)
            return fail(error, "--%s takes no value", flag->name);
        if (flag->type != FLAG_SWITCH && !value) {
            if (parser->next == parser->end)
                return fail(error, "--%s needs a value: %s", flag->name, flag->value);
            value = *parser->next++;
        }
        if (value && flag->type != FLAG_LIST && text_list_has(&parser->seen, flag->name))
            return fail(error, "--%s is given twice", flag->name);
        text_list_add(&parser->seen, flag->name);
        *vector_push(&parser->arguments.flags) =
            format_text("%s%s%s", flag->name, value ? "=" : "", value ? value : "");
        return store(flag, parser->options + group->offset + flag->offset, value, error) ||
               fail_within(error, "--%s", flag->name);
    }
    return refuse_unknown(parser->command, word, error);
}

static bool parse_words(struct parser *parser, struct error *error)
{
    struct arguments *arguments = &parser->arguments;
    bool after_dashes = false;
    while (parser->next < parser->end && !parser->help) {
        const char *word = *parser->next++;
        if (after_dashes || word[0] != '-' || !word[1]) {
            arguments->words[arguments->count++] = word;
            arguments->before_dashes += !after_dashes;
        } else if (text_equals(word, "--")) {
            after_dashes = true;
        } else if (help_is_requested(word)) {
            parser->help = true;
            parser->all_flags = text_equals(word, "--help-all");
        } else if (!parse_flag(parser, word, error)) {
            return false;
        }
    }
    return true;
}

enum exit_code command_invoke(const struct command *command, int count, char **words,
                              struct error *error)
{
    OWNED char *options = allocate(command->options_size, 1);
    OWNED const char **plain_words = allocate((size_t)count + 1, sizeof(char *));
    struct parser parser = {command, options, words, words + count, .arguments.words = plain_words};
    enum exit_code code = EXIT_ERROR;
    bool parsed = parse_words(&parser, error);
    if (parsed && parser.help) {
        struct buffer out = {0};
        help_write_command(&out, command, parser.all_flags);
        code = print_output(&out, error) ? EXIT_PASS : EXIT_ERROR;
    } else if (parsed) {
        code = command->run(parser.options, &parser.arguments, error);
    }
    EACH_FLAG (group, flag, command)
        if (flag->type == FLAG_LIST)
            text_list_free((void *)(parser.options + group->offset + flag->offset));
    text_list_free(&parser.seen);
    text_list_free(&parser.arguments.flags);
    return code;
}
