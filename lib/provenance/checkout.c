/* Runs git, and reads what `git status` says of a checkout. */
#include "provenance/checkout.h"

#include "os/child.h"

enum { MOST_GIT_WORDS = 16 };

int git_run(const char *folder, const char *const *arguments, struct buffer *out,
            struct buffer *errors)
{
    /* Inside a git hook these name the user's index and checkout, whatever -C says. */
    static const char *const redirects[] = {"GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", NULL};
    /* libtare-heap would count git among the host's children. */
    static const char *const preloads[] = {"LD_PRELOAD=", NULL};
    const char *words[MOST_GIT_WORDS + 1] = {"git", "--no-optional-locks",
                                             "-c",  "core.hooksPath=/dev/null",
                                             "-C",  folder ? folder : "."};
    for (size_t i = 0, count = 6; arguments[i] && count < MOST_GIT_WORDS; i++)
        words[count++] = arguments[i];
    return child_run(words, folder ? redirects : preloads, out, errors);
}

/* The answer alone counts, since a host that reaps its own children leaves no status. */
struct subject checkout_describe(const char *folder, struct buffer *answer)
{
    static const char *const question[] = {"status", "--porcelain=v2", "--branch", "-uno", NULL};
    struct buffer errors = {0};
    struct subject subject = {0};
    (void)git_run(folder, question, answer, &errors);
    buffer_free(&errors);
    for (char *rest = answer->data, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *value = strrchr(line, ' ');
        if (line[0] != '#')
            subject.dirty = true;
        else if (!value || value[1] == '(') /* "(initial)" or "(detached)" */
            continue;
        else if (strstr(line, "# branch.oid ") == line)
            subject.revision = value + 1;
        else if (strstr(line, "# branch.head ") == line)
            subject.branch = value + 1;
    }
    subject.dirty &= subject.revision != NULL;
    return subject;
}
