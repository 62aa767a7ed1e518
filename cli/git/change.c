/* Asks git what a change says about its own gate. */
#include "git/change.h"

#include <math.h>

#include "contract/difference.h"
#include "git/git.h"
#include "git/spent.h"
#include "provenance/checkout.h"
#include "util/pattern.h"

/* `path` is from the top of the checkout. Gives whether the commit has the file. */
static bool read_at(const char *top, const char *commit, const char *path, struct buffer *bytes)
{
    OWNED char *object = format_text("%s:%s", commit, path);
    SCOPED(buffer) said = {0};
    /* git() would take the last newline, which a block of text in YAML keeps. */
    return !git_run(top, (const char *const[]){"cat-file", "blob", object, NULL}, bytes, &said);
}

static bool parse_runnable(const struct buffer *bytes, const char *name, struct contract *contract,
                           struct error *error)
{
    return contract_parse(buffer_text(bytes), bytes->length, name, contract, error) &&
           contract_check_runnable(contract, name, error);
}

/* The contract's path in that commit: the one that git sees it renamed from, or else that of a
   contract which the change removes, since little may be left of a short one. */
static char *former_path(const char *top, const char *commit, const char *path)
{
    SCOPED(buffer) same = {0};
    SCOPED(buffer) changes = {0};
    struct error ignored;
    if (!read_at(top, commit, path, &same))
        (void)git(top, &changes, &ignored, "diff", "-z", "--name-status", "--find-renames=10%",
                  "--diff-filter=RD", commit, "--");
    const char *former = path;
    for (const char *at = changes.data; at && at < changes.data + changes.length;) {
        const char *old = at + strlen(at) + 1;
        const char *new = *at == 'R' ? old + strlen(old) + 1 : old;
        at = new + strlen(new) + 1;
        SCOPED(buffer) bytes = {0};
        SCOPED(contract) contract = {0};
        bool is_same = text_equals(new, path);
        if ((is_same ||
             (new == old &&pattern_find(PATTERN("\\.(?:ya?ml|json)\\z"), SPAN_OF(old), NULL))) &&
            read_at(top, commit, old, &bytes) && parse_runnable(&bytes, old, &contract, &ignored)) {
            former = old;
            if (is_same)
                break;
        }
    }
    return copy_text(former);
}

bool change_check_contract(char **folder, const char *file, const char *revision, bool defer,
                           struct contract *contract)
{
    struct error error;
    const char *name = strrchr(file, '/') + 1;
    OWNED char *home = copy_bytes(file, (size_t)(name - file));
    OWNED char *commit = revision ? git_resolve(home, revision, &error) : NULL;
    OWNED char *top = commit ? git_top(home) : NULL;
    if (!top || !text_starts_with(file, top))
        return false;
    const char *path = file + strlen(top) + (file[strlen(top)] == '/');
    OWNED char *old_path = former_path(top, commit, path);
    SCOPED(buffer) bytes = {0};
    SCOPED(contract) reference = {0};
    if (!read_at(top, commit, old_path, &bytes)) {
        if (defer)
            *vector_push(&contract->notices) = format_text(
                GATE_EDIT "the reference has no %s, so the change's own judges it", name);
        return false;
    }
    if (!parse_runnable(&bytes, name, &reference, &error)) {
        *vector_push(&contract->notices) = format_text(
            GATE_EDIT "the reference's contract is not valid, so the change's own judges it: %s",
            error.message);
        return false;
    }
    contract_name_after(&reference, name);
    size_t before = contract->notices.count;
    bool marked = contract_note_differences(contract, &reference);
    if (contract->notices.count == before ||
        !text_starts_with(contract->notices.items[before], GATE_EDIT))
        return false;
    OWNED char *old_home = format_text("%s/%s", top, old_path);
    *strrchr(old_home, '/') = '\0';
    bool moved = strlen(old_home) + 1 != strlen(home) || !text_starts_with(home, old_home);
    if (moved)
        *vector_push(&contract->notices) =
            format_text(GATE_EDIT "it was %s, and is %s", old_path, path);
    text_list_add(&contract->notices,
                  !defer ? GATE_EDIT "it is judged by its own contract; --reference-contract would "
                                     "judge it by the reference's"
                  : moved ? GATE_EDIT "it is judged by the reference's contract alone, in that "
                                      "one's folder"
                          : GATE_EDIT "it is judged by the reference's contract, but for its new "
                                      "cells and its build");
    if (defer)
        contract_defer(contract, &reference, moved);
    if (defer && moved)
        replace_text(folder, old_home);
    return marked || defer;
}

/* `heading` is the commit's hash and subject. */
static bool take_trailer(const char *folder, const char *base, const char *tip, const char *heading,
                         struct span value, struct contract *contract)
{
    OWNED char *line = copy_bytes(value.start, value.length);
    const char *text = text_trim(line);
    int hash = (int)strcspn(heading, " ");
    OWNED char *commit = copy_bytes(heading, (size_t)hash);
    const char *spent = commit_why_spent(folder, base, tip, commit, heading + hash + 1, text);
    if (spent) {
        *vector_push(&contract->notices) =
            format_text("commit %s no longer accepts \"%.200s\", since %s", commit, text, spent);
        return false;
    }
    struct acceptance acceptance;
    struct error error;
    if (!acceptance_parse(text, &acceptance, &error) || isnan(acceptance.max_worse)) {
        *vector_push(&contract->notices) =
            format_text("commit %.*s accepts nothing with \"%.200s\"; a trailer needs a bound, as "
                        "in Tare-Accept: wall=50%% REASON",
                        hash, heading, text);
        acceptance_free(&acceptance);
        return false;
    }
    OWNED char *reason = acceptance.reason;
    acceptance.reason =
        format_text("%s (commit %.*s)", reason ? reason : heading + hash + 1, hash, heading);
    return contract_accept(contract, acceptance);
}

/* The commit that has what is merged already: a squash lies on the reference's branch, beyond the
   merge base. The caller frees it. */
static char *find_merged(const char *folder, const char *revision, const char *base,
                         const char *tip)
{
    OWNED char *branch = git_branch_in(revision);
    OWNED char *newest =
        text_equals(branch, revision) ? NULL : git_resolve(folder, branch, &(struct error){""});
    if (!newest)
        return copy_text(base);
    OWNED char *beyond = format_text("%s..%s", base, newest);
    OWNED char *ahead = format_text("%s..%s", newest, tip);
    OWNED char *own = format_text("%s..%s", base, tip);
    bool has_moved_on =
        git_count(folder, beyond) && git_count(folder, ahead) == git_count(folder, own);
    return copy_text(has_moved_on ? newest : base);
}

bool change_take_trailers(const char *folder, const char *revision, const char *candidate,
                          struct contract *contract)
{
    struct error error;
    OWNED char *base = revision ? git_resolve(folder, revision, &error) : NULL;
    OWNED char *tip = base ? git_resolve(folder, candidate ? candidate : "HEAD", &error) : NULL;
    OWNED char *range = tip ? format_text("%s..%s", base, tip) : NULL;
    SCOPED(buffer) log = {0};
    /* Any line counts, since squashing leaves a commit's trailers in the middle of a message. */
    if (!range || !git(folder, &log, &error, "log", "-z", "-i", "--grep=^Tare-Accept:",
                       "--no-show-signature", "--abbrev=12", "--format=%h %s%n%B", range, "--"))
        return false;
    if (!log.length)
        return false;
    OWNED char *merged = find_merged(folder, revision, base, tip);
    bool any = false;
    for (char *next = log.data; next && next < log.data + log.length;) {
        char *message = next;
        next += strlen(next) + 1;
        const char *heading = strsep(&message, "\n");
        struct match found;
        for (const char *rest = message;
             rest && pattern_find(PATTERN("(?i)^Tare-Accept:(.*+)"), SPAN_OF(rest), &found);
             rest = found.groups[1].start + found.groups[1].length)
            any |= take_trailer(folder, merged, tip, heading, found.groups[1], contract);
    }
    return any;
}
