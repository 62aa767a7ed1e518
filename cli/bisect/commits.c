/* What git says of the commits in a search. */
#include "bisect/commits.h"

#include "git/git.h"

size_t commits_number(struct commits *commits, const char *hash)
{
    size_t number = name_table_intern(&commits->hashes, hash);
    if (number == commits->all.count) {
        struct commit *commit = allocate(1, sizeof *commit);
        commit->hash = copy_text(hash);
        *vector_push(&commits->all) = commit;
    }
    return number;
}

const char *commits_subject(struct commits *commits, size_t commit)
{
    struct commit *own = commits->all.items[commit];
    SCOPED(buffer) said = {0};
    struct error ignored;
    if (!own->subject && git(commits->folder, &said, &ignored, "log", "-1", "--no-show-signature",
                             "--format=%s", own->hash, "--"))
        own->subject = copy_text(buffer_text(&said));
    return own->subject ? own->subject : "";
}

char *commits_describe(struct commits *commits, size_t commit)
{
    return format_text("%.8s %s", commits->all.items[commit]->hash,
                       commits_subject(commits, commit));
}

bool commits_line(struct commits *commits, const char *older, const char *newer, struct line *line,
                  struct error *error)
{
    SCOPED(buffer) rows = {0};
    OWNED char *range = format_text("%s..%s", older, newer);
    if (!git(commits->folder, &rows, error, "rev-list", "--ancestry-path", "--parents",
             "--topo-order", "--reverse", range, "--"))
        return false;
    /* Parents come first, so each commit can name the first of its own that leads to `older`. */
    SCOPED(name_table) places = {0};
    OWNED VECTOR(struct link {
        const char *hash;
        size_t parent;
    }) links = {0};
    (void)name_table_intern(&places, older);
    vector_push(&links)->hash = older;
    for (char *rest = rows.length ? rows.data : NULL; rest;) {
        char *row = strsep(&rest, "\n");
        struct link link = {strsep(&row, " "), NAME_NOT_FOUND};
        while (row && link.parent == NAME_NOT_FOUND) {
            const char *parent = strsep(&row, " ");
            link.parent = name_table_find(&places, parent, strlen(parent));
        }
        if (link.parent == NAME_NOT_FOUND)
            return fail(error, "git lists %s, which does not descend from %s", link.hash, older);
        (void)name_table_intern(&places, link.hash);
        *vector_push(&links) = link;
    }
    (void)vector_push(line);
    for (size_t at = links.count - 1; at; at = links.items[at].parent)
        (void)vector_push(line);
    for (size_t at = links.count - 1, i = line->count; i-- > 0; at = links.items[at].parent)
        line->items[i] = commits_number(commits, links.items[at].hash);
    return true;
}

bool commits_branch(struct commits *commits, size_t merge, size_t parent, size_t number,
                    struct line *line, bool *found, struct error *error)
{
    SCOPED(buffer) parents = {0};
    SCOPED(buffer) fork = {0};
    const char *trunk = commits->all.items[parent]->hash;
    OWNED char *all_parents = format_text("%s^@", commits->all.items[merge]->hash);
    if (!git(commits->folder, &parents, error, "rev-parse", all_parents))
        return false;
    const char *tip = NULL;
    for (char *rest = parents.data; rest && !tip;) {
        const char *other = strsep(&rest, "\n");
        if (!text_equals(other, trunk) && number-- == 0)
            tip = other;
    }
    *found = tip != NULL;
    struct error unrelated;
    return !tip || !git(commits->folder, &fork, &unrelated, "merge-base", trunk, tip) ||
           commits_line(commits, buffer_text(&fork), tip, line, error);
}

bool commits_between(struct commits *commits, size_t older, size_t newer, struct line *between,
                     struct error *error)
{
    SCOPED(buffer) rows = {0};
    OWNED char *range =
        format_text("%s..%s", commits->all.items[older]->hash, commits->all.items[newer]->hash);
    if (!git(commits->folder, &rows, error, "rev-list", "--topo-order", "--reverse", range, "--"))
        return false;
    for (char *rest = rows.length ? rows.data : NULL; rest;)
        *vector_push(between) = commits_number(commits, strsep(&rest, "\n"));
    return true;
}

void commits_free(struct commits *commits)
{
    VECTOR_EACH (commit, &commits->all) {
        free((*commit)->hash);
        free((*commit)->subject);
        free((*commit)->folder);
        free((*commit)->failure);
        free(*commit);
    }
    vector_free(&commits->all);
    name_table_free(&commits->hashes);
}
