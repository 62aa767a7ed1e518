/* Asking git. It runs as tare's own child, not under a launcher, so that it can still ask
   for a password at the terminal and clean up after an interrupt. */
#include "git/git.h"

#include <errno.h>
#include <unistd.h>

#include "base/utf8.h"
#include "os/remove.h"
#include "provenance/checkout.h"
#include "util/file.h"

bool run_git(const char *folder, const char *const *arguments, struct buffer *out,
             struct error *error)
{
    SCOPED(buffer) unwanted = {0};
    SCOPED(buffer) said = {0};
    SCOPED(buffer) lines = {0};
    int cause = git_run(folder ? folder : ".", arguments, out ? out : &unwanted, &said);
    append_last_lines(&lines, buffer_text(&said), said.length);
    errno = cause;
    if (cause > 0)
        error_set_errno(error, "can't run git");
    else if (cause < 0)
        error_set(error, "git %s failed%s", arguments[text_equals(arguments[0], "-c") ? 2 : 0],
                  buffer_text(&lines));
    if (out && out->failed)
        out_of_memory();
    if (out && out->length && out->data[out->length - 1] == '\n')
        buffer_truncate(out, out->length - 1);
    return !cause;
}

void git_describe(const char *folder, struct subject *subject)
{
    SCOPED(buffer) answer = {0};
    struct subject found = checkout_describe(folder ? folder : ".", &answer);
    if (found.revision)
        replace_text(&subject->revision, found.revision);
    if (found.branch)
        replace_text(&subject->branch, found.branch);
    subject->dirty |= found.dirty;
}

static char *find_commit(const char *folder, const char *revision)
{
    SCOPED(buffer) commit = {0};
    struct error ignored;
    OWNED char *peeled = format_text("%s^{commit}", revision);
    bool found =
        revision[0] != '-' && git(folder, &commit, &ignored, "rev-parse", "--verify", peeled);
    return found ? buffer_take(&commit) : NULL;
}

/* Of a tag and a branch with one name, git takes the tag. A release's branch at the remote may well
   be named as its tag is, but the main one never. */
static bool check_one_meaning(const char *folder, const char *revision, struct error *error)
{
    OWNED char *name = copy_bytes(revision, strcspn(revision, "~^"));
    OWNED char *taken = find_commit(folder, name);
    static const char *const kinds[] = {"heads", "remotes", "remotes/origin"};
    OWNED char *tag = format_text("refs/tags/%s", name);
    OWNED char *tagged = find_commit(folder, tag);
    size_t count = tagged && IS_ONE_OF(name, "main", "master", "trunk", "develop") ? 3 : 2;
    for (size_t i = 0; taken && i < count; i++) {
        OWNED char *full = format_text("refs/%s/%s", kinds[i], name);
        OWNED char *other = find_commit(folder, full);
        if (other && !text_equals(other, taken))
            return fail(error, "%s is ambiguous; name %s/%s or %s/%s", name, kinds[i], name,
                        tagged ? "tags" : "heads", name);
    }
    return true;
}

/* CI checkouts often have the base branch only as origin's. */
static char *resolve_one(const char *folder, const char *revision, bool shallow,
                         struct error *error)
{
    if (!check_one_meaning(folder, revision, error))
        return NULL;
    OWNED char *remote = format_text("origin/%s", revision);
    char *commit = find_commit(folder, revision);
    commit = commit ? commit : find_commit(folder, remote);
    if (!commit && shallow)
        error_set(error,
                  "this shallow clone has no revision \"%s\"; fetch it with: git fetch --unshallow "
                  "origin '+refs/heads/*:refs/remotes/origin/*'",
                  revision);
    else if (!commit)
        error_set(error, "git knows no revision \"%s\"; check its name, or run git fetch",
                  revision);
    return commit;
}

static bool contains(const char *folder, const char *commit, const char *ancestor)
{
    struct error ignored;
    return git(folder, NULL, &ignored, "merge-base", "--is-ancestor", ancestor, commit);
}

/* Moves `base` on to where `tip` forked from `copy`, if that is later. A copy that has all of `tip`
   is the change itself, pushed, unless the change is in the working tree alone. */
static bool advance_to(const char *folder, const char *copy, const char *tip, bool is_head,
                       struct buffer *base)
{
    SCOPED(buffer) fork = {0};
    struct error ignored;
    if (!git(folder, &fork, &ignored, "merge-base", copy, tip) ||
        contains(folder, buffer_text(base), fork.data) ||
        (text_equals(fork.data, tip) &&
         (!is_head || git(folder, NULL, &ignored, "diff", "--quiet", "HEAD", "--"))))
        return false;
    buffer_truncate(base, 0);
    buffer_append_text(base, fork.data);
    return true;
}

/* Advances `base` by the remotes' copies of a local branch, or of one that is a remote's alone, and
   gives the name of the last that did. */
static char *advance_base(const char *folder, const char *branch, const char *tip, bool is_head,
                          struct buffer *base)
{
    SCOPED(buffer) remotes = {0};
    struct error ignored;
    (void)git(folder, &remotes, &ignored, "remote");
    OWNED char *only = format_text("%s/", buffer_text(&remotes));
    const char *const forms[][2] = {
        {"", "@{upstream}"}, {strchr(only, '\n') ? "origin/" : only, ""}, {"upstream/", ""}};
    OWNED char *full_name = format_text("refs/heads/%s", branch);
    OWNED char *local = find_commit(folder, full_name);
    OWNED char *any = find_commit(folder, branch);
    char *found = NULL;
    for (size_t i = 0; (local || !any) && i < COUNT_OF(forms); i++) {
        OWNED char *name = format_text("%s%s%s", forms[i][0], branch, forms[i][1]);
        SCOPED(buffer) full = {0};
        if (git(folder, &full, &ignored, "rev-parse", "--symbolic-full-name", name) &&
            text_starts_with(buffer_text(&full), "refs/remotes/") &&
            text_equals(strrchr(full.data, '/'), strrchr(full_name, '/')) &&
            advance_to(folder, full.data, tip, is_head, base))
            replace_text(&found, full.data + strlen("refs/remotes/"));
    }
    return found;
}

/* The same for one remote's branch, by the other remotes. None is ahead of "upstream": what a
   fork's branch has beyond that is a part of the change. */
static char *advance_remote_base(const char *folder, const char *branch, const char *tip,
                                 bool is_head, struct buffer *base)
{
    OWNED char *full_name = format_text("refs/remotes/%s", branch);
    OWNED char *own = find_commit(folder, full_name);
    if (!own || !strchr(branch, '/') || text_starts_with(branch, "upstream/"))
        return NULL;
    OWNED char *pattern = format_text("refs/remotes/*%s", strchr(branch, '/'));
    SCOPED(buffer) copies = {0};
    struct error ignored;
    (void)git(folder, &copies, &ignored, "for-each-ref", "--format=%(refname)", pattern);
    char *found = NULL;
    for (char *rest = copies.data, *copy; (copy = strsep(&rest, "\n")) && *copy;)
        if (advance_to(folder, copy, tip, is_head, base))
            replace_text(&found, copy + strlen("refs/remotes/"));
    return found;
}

char *git_branch_in(const char *revision)
{
    const char *dots = strstr(revision, "...");
    return copy_bytes(revision, dots ? (size_t)(dots - revision) : strlen(revision));
}

bool git_check_current(const char *folder, const char *revision, const char *commit,
                       const char *candidate, struct error *error)
{
    OWNED char *branch = git_branch_in(revision);
    OWNED char *tip = find_commit(folder, candidate ? candidate : "HEAD");
    if (!tip)
        return true;
    SCOPED(buffer) base = {0};
    buffer_append_text(&base, commit);
    OWNED char *remote = advance_remote_base(folder, branch, tip, !candidate, &base);
    const char *kind = remote ? "remotes" : "heads";
    if (!remote && text_equals(branch, revision))
        remote = advance_base(folder, branch, tip, !candidate, &base);
    OWNED char *exact = format_text("%s/%s", kind, branch);
    OWNED char *exists = remote ? find_commit(folder, exact) : NULL;
    return !remote ||
           fail(error,
                "the branch %s lacks commits of %s that the candidate has, and they would be "
                "judged as a part of the change; name %s... for the merge base, or %s/%s if "
                "that very branch is meant",
                branch, remote, remote, exists ? kind : "remotes/origin", branch);
}

size_t git_count(const char *folder, const char *range)
{
    SCOPED(buffer) count = {0};
    (void)git(folder, &count, &(struct error){""}, "rev-list", "--count", range, "--");
    return strtoul(buffer_text(&count), NULL, 10);
}

char *git_title(const char *folder, const char *commit)
{
    SCOPED(buffer) subject = {0};
    struct buffer title = {0};
    struct error ignored;
    (void)git(folder, &subject, &ignored, "log", "-1", "--no-show-signature", "--format=%s", commit,
              "--");
    buffer_printf(&title, "%.12s \"", commit);
    buffer_append_valid_utf8(&title, buffer_text(&subject), strnlen(buffer_text(&subject), 200));
    buffer_append_char(&title, '"');
    return buffer_take(&title);
}

char *git_stray_submodule(const char *folder)
{
    SCOPED(buffer) status = {0};
    struct error ignored;
    struct match found;
    OWNED char *top = git_top(folder);
    return top && file_exists_in(top, ".gitmodules") &&
                   git(top, &status, &ignored, "submodule", "status", "--recursive") &&
                   pattern_find(PATTERN("^\\+\\w++ (.*?)(?: \\(.*\\))?$"),
                                SPAN_OF(buffer_text(&status)), &found)
               ? copy_bytes(found.groups[1].start, found.groups[1].length)
               : NULL;
}

char *git_top(const char *folder)
{
    SCOPED(buffer) top = {0};
    struct error ignored;
    return git(folder, &top, &ignored, "rev-parse", "--show-toplevel") && top.length
               ? realpath(top.data, NULL)
               : NULL;
}

char *git_resolve(const char *folder, const char *revision, struct error *error)
{
    SCOPED(buffer) answer = {0};
    if (!git(folder, &answer, error, "rev-parse", "--is-shallow-repository"))
        return NULL;
    bool shallow = text_equals(buffer_text(&answer), "true");
    const char *dots = strstr(revision, "...");
    if (!dots)
        return resolve_one(folder, revision, shallow, error);
    OWNED char *left = git_branch_in(revision);
    const char *right = dots[3] ? dots + 3 : "HEAD";
    OWNED char *a = resolve_one(folder, left, shallow, error);
    OWNED char *b = a ? resolve_one(folder, right, shallow, error) : NULL;
    SCOPED(buffer) base = {0};
    bool ok =
        b && (git(folder, &base, error, "merge-base", a, b) ||
              fail(error, "%s and %s have no merge base%s", left, right,
                   shallow ? " in this shallow clone; fetch it with: git fetch --unshallow" : ""));
    if (ok)
        free(advance_base(folder, left, b, text_equals(right, "HEAD"), &base));
    return ok ? buffer_take(&base) : NULL;
}

static bool check_out(struct worktrees *worktrees, const char *repository, const char *commit,
                      const char *path, bool reuse, struct error *error);

/* One that the user has checked out needs no network, and may have commits not yet pushed. */
static bool check_out_submodule(struct worktrees *worktrees, const char *repository,
                                const char *worktree, const char *commit, const char *name,
                                bool reuse, struct error *error)
{
    OWNED char *users = format_text("%s/%s", repository, name);
    OWNED char *marker = format_text("%s/.git", users);
    OWNED char *path = format_text("%s/%s", worktree, name);
    OWNED char *found = access(marker, F_OK) == 0 ? find_commit(users, commit) : NULL;
    bool ok = found ? check_out(worktrees, users, commit, path, reuse, error)
                    : reuse || git(worktree, NULL, error, "-c", "submodule.active=.", "submodule",
                                   "update", "--recursive", "--", name);
    return ok || fail_within(error, "submodule %s", name);
}

static bool check_out(struct worktrees *worktrees, const char *repository, const char *commit,
                      const char *path, bool reuse, struct error *error)
{
    text_pairs_set(&worktrees->made, path, repository);
    SCOPED(buffer) entries = {0};
    /* Forced twice, since a killed run may have left git a locked note of this path. */
    bool ok = (reuse || git(repository, NULL, error, "worktree", "add", "--force", "--force",
                            "--detach", path, commit)) &&
              git(repository, &entries, error, "ls-tree", "-r", "-z", commit);
    for (size_t at = 0; ok && at < entries.length;) {
        char *entry = entries.data + at;
        at += strlen(entry) + 1;
        if (!text_starts_with(entry, "160000 commit ") || !strchr(entry, '\t'))
            continue;
        const char *pinned = strsep(&entry, "\t") + strlen("160000 commit ");
        ok = check_out_submodule(worktrees, repository, path, pinned, entry, reuse, error);
    }
    return ok;
}

char *git_add_worktree(struct worktrees *worktrees, const char *folder, const char *commit,
                       const char *path, bool reuse, struct error *error)
{
    SCOPED(buffer) top = {0};
    SCOPED(buffer) within = {0};
    bool ok = git(folder, &top, error, "rev-parse", "--show-toplevel") &&
              git(folder, &within, error, "rev-parse", "--show-prefix") &&
              check_out(worktrees, buffer_text(&top), commit, path, reuse, error);
    /* The folder may be a build folder, or newer than the commit. */
    char *place = format_text("%s/%s", path, buffer_text(&within));
    place[strlen(place) - 1] = '\0';
    if (!ok || !directory_make(place, error))
        replace_text(&place, NULL);
    return place;
}

void git_release_worktrees(struct worktrees *worktrees, bool keep)
{
    struct error ignored;
    for (size_t i = worktrees->made.count; !keep && i-- > 0;) {
        const struct text_pair *made = &worktrees->made.items[i];
        (void)git(made->value, NULL, &ignored, "worktree", "remove", "--force", "--force",
                  made->key);
        directory_remove(made->key);
    }
    text_pairs_free(&worktrees->made);
}
