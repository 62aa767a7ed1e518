/* Holds each revision against its remote's branch, the working tree and the other side. */
#include "runner/prepare/revisions.h"

/* As from `--git $(git merge-base main HEAD)`. */
static void warn_of_stale_base(const struct run_request *request, const char *commit,
                               struct record *record)
{
    static const char *const names[] = {"main", "master"};
    const char *tip = request->contract->sides[SIDE_CANDIDATE].git;
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED(buffer) local = {0};
        OWNED char *range = format_text("%s...%s", names[i], tip ? tip : "");
        OWNED char *base =
            git(request->folder, &local, &ignored, "merge-base", names[i], tip ? tip : "HEAD") &&
                    text_equals(local.data, commit)
                ? git_resolve(request->folder, range, &ignored)
                : NULL;
        if (base && !text_equals(base, commit))
            record_warn(record,
                        "the reference is the merge base with your %s, which is behind its "
                        "remote's, so others' commits are judged too; name %s... for the right one",
                        names[i], names[i]);
    }
}

/* A revision may lack a part of the change that the user has in mind, or have it already. */
void revisions_check_side(const struct run_request *request, enum side side, const char *commit,
                          struct record *record)
{
    OWNED char *name = git_branch_in(request->contract->sides[side].git);
    if (side == SIDE_REFERENCE && text_starts_with(commit, name))
        warn_of_stale_base(request, commit, record);
    if (text_equals(name, "HEAD")) {
        SCOPED(buffer) edited = {0};
        if (side == SIDE_CANDIDATE &&
            git(request->folder, &edited, &(struct error){""}, "diff", "--name-only", "HEAD",
                "--") &&
            edited.length)
            record_warn(record, "the candidate is HEAD, without your uncommitted edits, as to %.*s",
                        (int)strcspn(edited.data, "\n"), edited.data);
        return;
    }
    OWNED char *range = side == SIDE_CANDIDATE ? format_text("%s..%s@{upstream}", commit, name)
                                               : format_text("%s@{upstream}..%s", name, commit);
    SCOPED(buffer) upstream = {0};
    OWNED char *asked = format_text("%s@{upstream}", name);
    size_t count =
        git(request->folder, &upstream, &(struct error){""}, "rev-parse", "--abbrev-ref", asked) &&
                text_ends_with(upstream.data, name)
            ? git_count(request->folder, range)
            : 0;
    if (count && side == SIDE_CANDIDATE)
        record_warn(record, "the candidate lacks %zu commit%s of %s", count, plural(count),
                    upstream.data);
    else if (count)
        record_warn(record,
                    "the reference has %zu commit%s that %s lacks, and those are not judged", count,
                    plural(count), upstream.data);
}

void revisions_check_pair(const struct prepared_run *run, struct record *record)
{
    const char *base = record->provenance.subjects[SIDE_REFERENCE].revision;
    const char *tip = record->provenance.subjects[SIDE_CANDIDATE].revision;
    OWNED char *range = base ? format_text("%s..%s", tip ? tip : "HEAD", base) : NULL;
    size_t lacking =
        range && run->worktrees.made.count ? git_count(run->request->folder, range) : 0;
    if (lacking)
        record_warn(record,
                    "the reference has %zu commit%s that the candidate lacks, which may hide a "
                    "regression; for the merge base, add ... to its revision",
                    lacking, plural(lacking));
}
