/* As much of the grammar of the POSIX shell, and of bash, as it takes to find each simple command.
 */
#include "process/script_marks.h"
#include "util/text.h"

enum { MOST_DEPTH = 100, MOST_NESTED = sizeof(struct script_step){0}.quotes - 1 };

struct document {
    char *end;
    bool is_indented, is_quoted;
    size_t reader; /* the step, where that is a shell which runs the document; else SIZE_MAX */
};

struct parser {
    struct script *script;
    const char *at;
    int depth, nesting;
    bool is_lost, is_in_backquotes;
    struct text_list functions;
    VECTOR(struct document) documents; /* that start on the next line */
};

static void parse_list(struct parser *parser);
static void skip_text(struct parser *parser, const char *ends, bool is_quoted);
static bool parse_script(struct script *script, int nesting);

static struct span rest_of(const struct parser *parser)
{
    return (struct span){parser->at, strnlen(parser->at, 256)};
}

static bool take(struct parser *parser, const char *symbol)
{
    bool found = strncmp(parser->at, symbol, strlen(symbol)) == 0;
    parser->at += found ? strlen(symbol) : 0;
    return found;
}

/* For a loop over the steps from `first` on. */
static struct steps steps_from(const struct parser *parser, size_t first)
{
    size_t count = parser->script->steps.count - first;
    return (struct steps){count ? parser->script->steps.items + first : NULL, .count = count};
}

static void skip_to(struct parser *parser, char end, bool escapes)
{
    for (; *parser->at && *parser->at != end; parser->at++)
        parser->at += escapes && *parser->at == '\\' && parser->at[1];
    parser->is_lost |= !*parser->at;
    parser->at += *parser->at != '\0';
}

static void skip_blanks(struct parser *parser)
{
    while (take(parser, " ") || take(parser, "\t") || take(parser, "\\\n"))
        continue;
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

/* Adds the steps of a script that `outer` runs, unless the outer shell may put commands in it. The
   outer step is found by its number, since this may move the steps. */
static void parse_inner(struct parser *parser, struct span text, char quote, size_t outer)
{
    OWNED char *copy = copy_bytes(text.start, text.length);
    /* The outer shell drops these backslashes. A letter in their place keeps the steps' places. */
    for (char *at = copy; strchr("\"<", quote) && (at = strchr(at, '\\')) && at[1]; at += 2)
        if (at[1] == '$' || (at[1] == '"' && quote == '"'))
            *at = '_';
    SCOPED(script) inner = {.source = copy};
    if (parser->nesting == MOST_NESTED ||
        (strchr("\"<", quote) &&
         pattern_find(PATTERN("`|\\\\\\W|\\$\\(|(?:^|[;&|({]|\\b(?:do|then|else) )\\s*+\\$"),
                      SPAN_OF(copy), NULL)) ||
        !parse_script(&inner, parser->nesting + 1))
        return;
    VECTOR_EACH (step, &inner.steps) {
        struct script_step *runner = &parser->script->steps.items[outer];
        bool is_last = !step->is_passed_over && !step->is_piped && !step->is_detached;
        step->text.start = text.start + (step->text.start - copy);
        step->verb.start = text.start + (step->verb.start - copy);
        step->quotes[strlen(step->quotes)] = quote;
        step->is_call = step->is_in_function = false;
        runner->verb = is_last ? step->verb : runner->verb;
        /* What the script says of a document's reader was known before the document. */
        step->is_unwatched |= runner->is_unwatched;
        step->is_waived |= runner->is_waived;
        step->is_piped |= runner->is_piped;
        step->is_cut_short |= runner->is_cut_short;
        step->is_detached |= runner->is_detached;
        *vector_push(&parser->script->steps) = *step;
    }
}

static void parse_document(struct parser *parser, const struct document *document)
{
    const char *start = parser->at;
    const char *end = start;
    for (bool found = false; !found && *parser->at; (void)take(parser, "\n")) {
        end = parser->at;
        parser->at += document->is_indented ? strspn(parser->at, "\t") : 0;
        OWNED char *line = copy_bytes(parser->at, strcspn(parser->at, "\n"));
        found = text_equals(line, document->end);
        parser->at += strlen(line);
    }
    if (document->reader != SIZE_MAX)
        parse_inner(parser, (struct span){start, (size_t)(end - start)},
                    document->is_quoted ? '-' : '<', document->reader);
    const char *after = parser->at;
    for (parser->at = start; !document->is_quoted && !parser->is_lost && parser->at < end;)
        if (strchr("$`", *parser->at) && !parser->is_in_backquotes)
            skip_text(parser, " \t\n\"", true);
        else
            parser->at += 1 + (*parser->at == '\\');
    parser->at = after;
}

static void skip_lines(struct parser *parser)
{
    for (skip_blanks(parser); take(parser, "\n"); skip_blanks(parser)) {
        OWNED __typeof__(parser->documents) documents = parser->documents;
        parser->documents = (__typeof__(documents)){0};
        VECTOR_EACH (document, &documents) {
            parse_document(parser, document);
            free(document->end);
        }
    }
}

static void pass_over(const struct parser *parser, size_t first)
{
    struct steps steps = steps_from(parser, first);
    VECTOR_EACH (step, &steps)
        step->is_passed_over = true;
}

/* A backslash there is read twice, so such text is left alone. */
static void parse_backquoted(struct parser *parser)
{
    if (parser->at[strcspn(parser->at, "`\\#")] != '`') {
        skip_to(parser, '`', true);
        return;
    }
    parser->is_in_backquotes = true;
    parse_list(parser);
    parser->is_in_backquotes = false;
    parser->is_lost |= !take(parser, "`");
}

/* From within two opening brackets. */
static void skip_arithmetic(struct parser *parser)
{
    for (int open = 2; open && *parser->at; parser->at++)
        open += (*parser->at == '(') - (*parser->at == ')');
}

/* Up to one of `ends` that is not quoted. */
static void skip_text(struct parser *parser, const char *ends, bool is_quoted)
{
    parser->is_lost |= ++parser->depth > MOST_DEPTH;
    while (!parser->is_lost && !strchr(ends, *parser->at) &&
           !(parser->is_in_backquotes && *parser->at == '`')) {
        if (take(parser, "$((")) {
            skip_arithmetic(parser);
        } else if (take(parser, "$(")) {
            parse_list(parser);
            parser->is_lost |= !take(parser, ")");
        } else if (take(parser, "${")) {
            skip_text(parser, "}", is_quoted);
            parser->is_lost |= !take(parser, "}");
        } else if (take(parser, "\"")) {
            skip_text(parser, "\"", true);
            parser->is_lost |= !take(parser, "\"");
        } else if (take(parser, "`")) {
            parse_backquoted(parser);
        } else if (!is_quoted && take(parser, "'")) {
            skip_to(parser, '\'', false);
        } else {
            parser->at += 1 + (*parser->at == '\\' && parser->at[1]);
        }
    }
    parser->depth--;
}

static bool skip_word(struct parser *parser)
{
    const char *start = parser->at;
    if (take(parser, "<(") || take(parser, ">(")) {
        size_t first = parser->script->steps.count;
        parse_list(parser);
        parser->is_lost |= !take(parser, ")");
        struct steps steps = steps_from(parser, first);
        VECTOR_EACH (step, &steps)
            step->is_piped = true;
    }
    skip_text(parser, " \t\n|&;<>()", false);
    if (parser->at > start && parser->at[-1] == '=' && take(parser, "(")) {
        skip_text(parser, ")", false);
        parser->is_lost |= !take(parser, ")");
    }
    return parser->at > start;
}

static bool skip_redirection(struct parser *parser)
{
    struct match found;
    if (!pattern_find(PATTERN("\\A\\d*+(<<[-<]?|&>>?|>>|[<>]&|<>|>\\||[<>](?!\\())[ \\t]*+"),
                      rest_of(parser), &found))
        return false;
    const char *word = parser->at += found.groups[0].length;
    parser->is_lost |= !skip_word(parser);
    if (strncmp(found.groups[1].start, "<<", 2) == 0 && found.groups[1].start[2] != '<') {
        SCOPED(buffer) end = {0};
        for (const char *at = word; at < parser->at; at++)
            if (!strchr("'\"\\", *at))
                buffer_append_char(&end, *at);
        *vector_push(&parser->documents) =
            (struct document){copy_text(buffer_text(&end)), found.groups[1].length == 3,
                              end.length < (size_t)(parser->at - word), SIZE_MAX};
    }
    return true;
}

/* Words and redirections. Gives where the last one ends. */
static const char *skip_words(struct parser *parser)
{
    const char *end = parser->at;
    for (skip_blanks(parser); skip_redirection(parser) || skip_word(parser); skip_blanks(parser))
        end = parser->at;
    return end;
}

static bool take_keyword(struct parser *parser, const char *word)
{
    size_t length = strlen(word);
    return strncmp(parser->at, word, length) == 0 && strchr(" \t\n|&;<>()`", parser->at[length]) &&
           take(parser, word);
}

static void parse_list_to(struct parser *parser, const char *keyword)
{
    parse_list(parser);
    parser->is_lost |= !take_keyword(parser, keyword);
}

static void stop_watching(const struct parser *parser, size_t first)
{
    struct steps steps = steps_from(parser, first);
    VECTOR_EACH (step, &steps)
        step->is_unwatched |= !step->is_logged;
}

static void parse_condition(struct parser *parser, const char *keyword)
{
    size_t first = parser->script->steps.count;
    parse_list_to(parser, keyword);
    stop_watching(parser, first);
}

static void parse_case(struct parser *parser)
{
    skip_blanks(parser);
    (void)skip_word(parser);
    skip_lines(parser);
    parser->is_lost |= !take_keyword(parser, "in");
    for (skip_lines(parser); !parser->is_lost && !take_keyword(parser, "esac");
         skip_lines(parser)) {
        (void)take(parser, "(");
        do
            (void)skip_words(parser);
        while (take(parser, "|"));
        parser->is_lost |= !take(parser, ")");
        parse_list(parser);
        (void)take(parser, ";;");
    }
}

static bool parse_compound(struct parser *parser, bool is_function)
{
    const char *start = parser->at;
    if (take(parser, "((")) {
        skip_arithmetic(parser);
    } else if (take_keyword(parser, "[[")) {
        const char *end = strstr(parser->at, " ]]");
        parser->is_lost |= !end;
        parser->at = end ? end + strlen(" ]]") : parser->at;
    } else if (take(parser, "(")) {
        parse_list(parser);
        parser->is_lost |= !take(parser, ")");
    } else if (take_keyword(parser, "{")) {
        parse_list_to(parser, "}");
    } else if (take_keyword(parser, "if")) {
        do {
            parse_condition(parser, "then");
            parse_list(parser);
        } while (!parser->is_lost && take_keyword(parser, "elif"));
        (void)take_keyword(parser, "else");
        parse_list_to(parser, "fi");
    } else if (take_keyword(parser, "while") || take_keyword(parser, "until")) {
        parse_condition(parser, "do");
        parse_list_to(parser, "done");
    } else if (take_keyword(parser, "for")) {
        (void)skip_words(parser);
        if (take(parser, "(("))
            skip_arithmetic(parser);
        skip_blanks(parser);
        (void)take(parser, ";");
        skip_lines(parser);
        parser->is_lost |= !take_keyword(parser, "do");
        parse_list_to(parser, "done");
    } else if (take_keyword(parser, "case")) {
        parse_case(parser);
    } else {
        return false;
    }
    const char *body_end = parser->at;
    struct span text = {start, (size_t)(skip_words(parser) - start)};
    if (start + text.length > body_end && !is_function)
        *vector_push(&parser->script->steps) =
            (struct script_step){text, text, .is_shells_own = true, .holds_steps = true};
    return true;
}

/* The script that the last step gives to `eval` or a shell, as a word or as a document. */
static void parse_script_of_step(struct parser *parser, size_t documents_before)
{
    size_t index = parser->script->steps.count - 1;
    struct span step = parser->script->steps.items[index].text;
    struct match found;
    if (pattern_find(PATTERN("(?:\\Aeval (?=(?:'[^']*+'|\"[^\"]*+\")\\s*+(?:\\z|\\d*[<>]))|" SHELL_C
                             ")(?|'([^']*+)'|\"((?:[^\"\\\\]|\\\\.)*+)\")(?![^\\s<>])"),
                     step, &found))
        parse_inner(parser, found.groups[1], found.groups[1].start[-1], index);
    else if (parser->documents.count > documents_before &&
             pattern_find(PATTERN(PROGRAM "(?:ba|da)?sh(?: -[abd-z]++| pipefail)*+ *+<<"), step,
                          NULL))
        parser->documents.items[documents_before].reader = index;
}

/* Gives a simple command's step, or SIZE_MAX. A call of a function is not watched, since its steps
   are. */
static size_t parse_command(struct parser *parser)
{
    size_t documents = parser->documents.count;
    struct match found;
    size_t first = parser->script->steps.count;
    if (pattern_find(PATTERN("\\A(?|(?:function )?(\\w++)[ \\t]*+\\([ \\t]*+\\)|function (\\w++))"),
                     rest_of(parser), &found)) {
        *vector_push(&parser->functions) =
            copy_bytes(found.groups[1].start, found.groups[1].length);
        parser->at += found.groups[0].length;
        skip_lines(parser);
        parser->is_lost |= !parse_compound(parser, true);
        struct steps steps = steps_from(parser, first);
        VECTOR_EACH (step, &steps)
            step->is_in_function = true;
        return SIZE_MAX;
    }
    if (parse_compound(parser, false))
        return SIZE_MAX;
    const char *start = parser->at;
    while (!parser->is_lost && pattern_find(PATTERN("\\A\\w++="), rest_of(parser), NULL)) {
        (void)skip_word(parser);
        const char *next = parser->at + strspn(parser->at, " \t");
        if (!strchr("\n|&;)#", *next))
            parser->at = next;
    }
    OWNED char *name = copy_bytes(parser->at, strcspn(parser->at, " \t\n|&;<>()`"));
    const char *end = skip_words(parser);
    parser->is_lost |= end == start || *parser->at == '(' || text_equals(name, "[[") ||
                       text_equals(name, "function");
    static const char *const special[] = {"exec",   "exit", "return",   "break",
                                          "export", ":",    "continue", NULL};
    bool is_sourced = text_equals(name, ".") || text_equals(name, "source");
    struct span text = {start, (size_t)(end - start)};
    if (*name && !text_equals(name, "[") && !text_equals(name, "test"))
        pass_over(parser, first);
    /* An echo can fail only where it writes to a file. */
    bool is_safe = text_equals(name, "echo") && !pattern_find(PATTERN(">(?!&)"), text, NULL);
    size_t index = parser->script->steps.count;
    *vector_push(&parser->script->steps) = (struct script_step){
        text,
        text,
        .is_shells_own = is_sourced,
        .holds_steps = is_sourced || text_equals(name, "eval"),
        .is_unwatched = !*name || is_safe || text_find(special, name) != NAME_NOT_FOUND,
        .is_call = text_list_has(&parser->functions, name)};
    parse_script_of_step(parser, documents);
    return index;
}

/* Gives the step whose status is the pipeline's, or SIZE_MAX. */
static size_t parse_pipeline(struct parser *parser)
{
    size_t first = parser->script->steps.count;
    bool is_negated = take_keyword(parser, "!");
    skip_blanks(parser);
    size_t last = parse_command(parser);
    while (!parser->is_lost && parser->at[0] == '|' && parser->at[1] != '|') {
        parser->at += parser->at[1] == '&' ? 2 : 1;
        skip_lines(parser);
        marks_before_pipe(steps_from(parser, first), parser->script->source, rest_of(parser));
        last = parse_command(parser);
    }
    if (is_negated)
        stop_watching(parser, first);
    return last;
}

static size_t parse_chain(struct parser *parser)
{
    size_t first = parser->script->steps.count;
    size_t last = parse_pipeline(parser);
    for (bool is_or; !parser->is_lost && ((is_or = take(parser, "||")) || take(parser, "&&"));) {
        skip_lines(parser);
        marks_before_chain(steps_from(parser, first), is_or, rest_of(parser));
        last = parse_pipeline(parser);
    }
    return last;
}

static bool is_at_end_of_list(const struct parser *parser)
{
    return parser->is_lost || (parser->is_in_backquotes && *parser->at == '`') ||
           pattern_find(PATTERN("\\A(?:\\z|\\)|;;|(?:\\}|then|elif|else|fi|do|done|esac)"
                                "(?![^\\s|&;<>()`]))"),
                        rest_of(parser), NULL);
}

static void parse_list(struct parser *parser)
{
    parser->is_lost |= ++parser->depth > MOST_DEPTH;
    for (skip_lines(parser); !is_at_end_of_list(parser);) {
        size_t first = parser->script->steps.count;
        size_t last = parse_chain(parser);
        bool is_detached = take(parser, "&");
        if (!is_detached && parser->at[0] == ';' && parser->at[1] != ';')
            parser->at++;
        skip_lines(parser);
        struct steps steps = steps_from(parser, first);
        marks_in_list(steps, parser->script->source, rest_of(parser), is_detached,
                      is_at_end_of_list(parser));
        /* The script's own status tells of its last command, which the shell may then exec. */
        if (parser->depth == 1 && !*parser->at && !is_detached && last != SIZE_MAX)
            VECTOR_EACH (step, &steps)
                step->is_unwatched |=
                    !step->is_call &&
                    (step == &parser->script->steps.items[last] ||
                     (step->is_tested && !step->is_piped && !step->is_passed_over));
    }
    parser->depth--;
}

static bool parse_script(struct script *script, int nesting)
{
    struct parser parser = {script, .at = script->source, .nesting = nesting};
    parse_list(&parser);
    marks_of_calls(script);
    text_list_free(&parser.functions);
    VECTOR_EACH (document, &parser.documents)
        free(document->end);
    vector_free(&parser.documents);
    return !parser.is_lost && !*parser.at;
}

bool script_parse(struct script *script)
{
    return parse_script(script, 0);
}
