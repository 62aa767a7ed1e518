/* Finds the script among an interpreter's arguments. */
#include "os/interpreters.h"

#include <string.h>

#include "base/vector.h"
#include "os/files.h"

/* Each list has a space before and after every word. */
static const struct interpreter {
    const char *name;     /* a version may follow */
    const char *valued;   /* options whose value is the next word */
    const char *inline_;  /* options that give the code itself, so that there is no name */
    const char *suffixes; /* of its files */
} interpreters[] = {
    {"python", " --check-hash-based-pycs ", " - ", " .py .pyc .pyz "},
    {"pypy", " --jit ", " - ", " .py .pyc .pyz "},
    {"node", " -r --require --import --loader --env-file -C --conditions ",
     " -e --eval -p --print - ", " .js .mjs .cjs .ts "},
    {"ruby", " -I -r -C -E ", " -e - ", " .rb "},
    {"perl", " -I ", " -e -E - ", " .pl "},
    {"php", " -c -d -z ", " -r -S ", " .php .phar "},
    {"lua", " -l ", " -e - ", " .lua "},
    {"luajit", " -l -j ", " -e - ", " .lua "},
    {"java",
     " -cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports ", " ",
     " .jar .java "},
};

static bool is_listed(const char *list, const char *word, size_t length)
{
    for (const char *at = list + 1; *at; at += strcspn(at, " ") + 1)
        if (strcspn(at, " ") == length && memcmp(at, word, length) == 0)
            return true;
    return false;
}

static const struct interpreter *interpreter_of(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(interpreters); i++) {
        size_t length = strlen(interpreters[i].name);
        if (strncmp(program, interpreters[i].name, length) == 0 &&
            !program[length + strspn(program + length, "0123456789.")])
            return &interpreters[i];
    }
    return NULL;
}

static bool copy_stem(const struct interpreter *interpreter, const char *path, char *name,
                      size_t size)
{
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;
    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    size_t length = (size_t)(path + end - start);
    const char *dot = memrchr(start, '.', length);
    if (dot && is_listed(interpreter->suffixes, dot, length - (size_t)(dot - start)))
        length = (size_t)(dot - start);
    return strspn(start, ".") < length && snprintf(name, size, "%.*s", (int)length, start) > 0;
}

/* Python's short options may be run together, and joined to a value, as in -umhttp.server.
   Gives the first that takes a value, or NULL. */
static const char *joined_option(const struct interpreter *interpreter, const char *word)
{
    bool is_python = strncmp(interpreter->name, "py", 2) == 0;
    return is_python && word[0] == '-' && word[1] != '-' ? strpbrk(word, "cmWX") : NULL;
}

bool interpreted_name_in(const char *program, const char *words, size_t length, char *name,
                         size_t size)
{
    const struct interpreter *interpreter = interpreter_of(program);
    bool skips = true; /* the first word is the interpreter */
    for (const char *word = words, *end; interpreter && word < words + length; word = end + 1) {
        if (!(end = memchr(word, '\0', (size_t)(words + length - word))))
            break;
        const char *option = joined_option(interpreter, word);
        if (skips)
            skips = false;
        else if (is_listed(interpreter->inline_, word, strlen(word)) || (option && *option == 'c'))
            break;
        else if (option && *option == 'm' && option[1])
            return copy_stem(interpreter, option + 1, name, size);
        else if (option)
            skips = *option != 'm' && !option[1];
        else if (word[0] == '-' || word[0] == '@')
            skips = is_listed(interpreter->valued, word, strlen(word));
        else
            return copy_stem(interpreter, word, name, size);
    }
    return false;
}

bool interpreted_name(const char *program, char *name, size_t size)
{
    char words[8192];
    size_t length =
        interpreter_of(program) ? file_read_once("/proc/self/cmdline", words, sizeof words) : 0;
    return length > 0 && interpreted_name_in(program, words, length, name, size);
}
