/* Asks git what a change says about its own gate. */
#include "git/change.h"

#include <math.h>

#include "contract/difference.h"
#include "git/git.h"
#include "provenance/checkout.h"
#include "util/pattern.h"

/* The file's name in that commit, where the change renamed it within its folder. */
static char *former_name(const char *folder, const char *commit, const char *name)
{
    SCOPED(buffer) renames = {0};
    struct error ignored;
    (void)git(folder, &renames, &ignored, "diff", "-z", "--name-status", "--relative",
              "--find-renames=10%", "--diff-filter=R", commit, "--");
    const char *fields[3] = {0}; /* the status, the old name and the new */
    for (size_t at = 0, count = 0; at < renames.length; at += strlen(renames.data + at) + 1) {
        fields[count++ % 3] = renames.data + at;
        if (count % 3 == 0 && text_equals(fields[2], name))
            return copy_text(fields[1]);
    }
    return copy_text(name);
}

bool change_check_contract(const char *folder, const char *name, const char *revision, bool defer,
                           struct contract *contract)
{
    struct error error;
    OWNED char *commit = revision ? git_resolve(folder, revision, &error) : NULL;
    if (!commit)
        return false;
    OWNED char *old_name = former_name(folder, commit, name);
    OWNED char *object = format_text("%s:./%s", commit, old_name);
    SCOPED(buffer) bytes = {0};
    SCOPED(contract) reference = {0};
    SCOPED(buffer) said = {0};
    /* git() would take the last newline, which a block of text in YAML keeps. */
    if (git_run(folder, (const char *const[]){"cat-file", "blob", object, NULL}, &bytes, &said)) {
        if (defer)
            *vector_push(&contract->notices) = format_text(
                GATE_EDIT "the reference has no %s, so the change's own judges it", name);
        return false;
    }
    if (!contract_parse(buffer_text(&bytes), bytes.length, name, &reference, &error) ||
        !contract_check_runnable(&reference, name, &error)) {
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
    text_list_add(&contract->notices,
                  defer ? GATE_EDIT "it is judged by the reference's contract, but for its new "
                                    "cells and its build"
                        : GATE_EDIT "it is judged by its own contract; --reference-contract would "
                                    "judge it by the reference's");
    if (defer)
        contract_defer(contract, &reference);
    return marked || defer;
}

/* `heading` is the commit's hash and subject. */
static bool take_trailer(const char *heading, struct span value, struct contract *contract)
{
    OWNED char *line = copy_bytes(value.start, value.length);
    const char *text = text_trim(line);
    int hash = (int)strcspn(heading, " ");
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
    bool any = false;
    for (char *next = log.data; next && next < log.data + log.length;) {
        char *message = next;
        next += strlen(next) + 1;
        const char *heading = strsep(&message, "\n");
        struct match found;
        for (const char *rest = message;
             rest && pattern_find(PATTERN("(?i)^Tare-Accept:(.*+)"), SPAN_OF(rest), &found);
             rest = found.groups[1].start + found.groups[1].length)
            any |= take_trailer(heading, found.groups[1], contract);
    }
    return any;
}
