/* The edits go through a patch, since git knows links, deletions and submodules. */
#include "git/copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"

enum { MOST_UNTRACKED_BYTES = 1 << 20 };

/* A link on the way might lead out of the copy, so none is followed. */
static bool copy_untracked(const char *from, const char *top, const char *name, struct error *error)
{
    struct stat status;
    if (lstat(from, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MOST_UNTRACKED_BYTES)
        return true;
    OWNED char *to = format_text("%s/%s", top, name);
    for (char *slash = to + strlen(top); (slash = strchr(slash + 1, '/'));) {
        struct stat folder;
        *slash = '\0';
        (void)mkdir(to, 0777);
        if (lstat(to, &folder) != 0 || !S_ISDIR(folder.st_mode))
            return fail(error, "can't make the folder %s", to);
        *slash = '/';
    }
    SCOPED(buffer) contents = {0};
    if (!file_read(from, MOST_UNTRACKED_BYTES, &contents, error))
        return false;
    OWNED_FD int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777);
    return (out >= 0 && write_all(out, contents.data, contents.length)) ||
           fail_errno(error, "can't write %s", to);
}

char *git_copy_working_tree(struct worktrees *worktrees, const char *folder, const char *path,
                            copy_filter *is_wanted, const void *context, struct error *error)
{
    OWNED char *top = git_top(folder);
    OWNED char *patch = format_text("%s.patch", path);
    SCOPED(buffer) edits = {0};
    SCOPED(buffer) names = {0};
    char *place = git_add_worktree(worktrees, folder, "HEAD", path, false, error);
    bool ok = place &&
              git(top, &edits, error, "diff-index", "--patch", "--binary", "--submodule=diff",
                  "HEAD", "--") &&
              git(top, &names, error, "ls-files", "--others", "--exclude-standard", "-z");
    if (ok && strstr(buffer_text(&edits), "diff --git ")) {
        buffer_append_char(&edits, '\n');
        ok = file_write(patch, &edits, error) &&
             git(path, NULL, error, "apply", "--whitespace=nowarn", patch);
    }
    for (size_t at = 0; ok && at < names.length; at += strlen(names.data + at) + 1) {
        OWNED char *from = format_text("%s/%s", top, names.data + at);
        ok = !is_wanted(context, from) || copy_untracked(from, path, names.data + at, error);
    }
    if (!ok)
        replace_text(&place, NULL);
    return place;
}
