/* Takes, keeps and gives up the lock on a segment folder. */
#include "serve/collect/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "os/seconds.h"
#include "os/segment_folder.h"
#include "util/file.h"

enum {
    OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY,
    /* An empty file's writer may be just about to lock it. */
    EMPTY_GRACE_SECONDS = 60,
};

static void let_go(struct claim *claim)
{
    close_if_open(&claim->lock);
    close_if_open(&claim->folder);
    claim->lock = claim->folder = -1;
}

static bool lock_folder(struct claim *claim, struct error *error)
{
    claim->folder = folder_open(claim->path, claim->group, true);
    if (claim->folder < 0 && errno == EPERM)
        return fail(error,
                    "the segment folder %s is another user's; run tare serve as that user, "
                    "or set TARE_GROUP to the group that shares it",
                    claim->path);
    if (claim->folder < 0)
        return fail_errno(error, "can't open the segment folder %s", claim->path);
    claim->lock = openat(claim->folder, COLLECTOR_FILE, O_RDWR | O_CREAT | OPEN_FLAGS, 0644);
    if (claim->lock < 0)
        return fail_errno(error, "can't open %s/" COLLECTOR_FILE " to collect there", claim->path);
    struct stat status;
    if (fstat(claim->lock, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1)
        return fail(error, "%s/" COLLECTOR_FILE " is not a plain file; remove it", claim->path);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(claim->lock, F_OFD_SETLK, &lock) != 0)
        return errno == EAGAIN || errno == EACCES
                   ? fail(error,
                          "another tare serve is collecting in %s; "
                          "stop it, or set TARE_DIR to another folder",
                          claim->path)
                   : fail_errno(error, "can't lock %s/" COLLECTOR_FILE, claim->path);
    /* Every writer reads it, whatever our umask; any of the group may be the next collector. */
    bool shared = claim->group != NO_GROUP && fchown(claim->lock, (uid_t)-1, claim->group) == 0;
    (void)fchmod(claim->lock, shared ? 0664 : 0644);
    (void)futimens(claim->lock, NULL);
    return true;
}

static bool hold(struct claim *claim, struct error *error)
{
    if (lock_folder(claim, error))
        return true;
    let_go(claim);
    return false;
}

bool claim_take(struct claim *claim, const char *path, struct error *error)
{
    *claim = (struct claim){copy_text(path), folder_group(), -1, -1};
    const char *group = getenv("TARE_GROUP");
    if (group && *group && claim->group == NO_GROUP)
        return fail(error, "TARE_GROUP: there is no group \"%s\"; its number works too", group);
    return hold(claim, error);
}

static bool is_still_held(const struct claim *claim)
{
    OWNED char *path = format_text("%s/" COLLECTOR_FILE, claim->path);
    struct stat named;
    struct stat held;
    return claim->lock >= 0 && lstat(path, &named) == 0 && fstat(claim->lock, &held) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

bool claim_renew(struct claim *claim, bool *taken_again, struct error *error)
{
    if (is_still_held(claim)) {
        (void)futimens(claim->lock, NULL);
        return true;
    }
    let_go(claim);
    *taken_again = hold(claim, error);
    return *taken_again;
}

/* The order matters: a file that has a size was locked, and one with no lock stays as it is. */
static bool is_abandoned(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (status.st_size == 0 && unix_seconds() - status.st_mtime <= EMPTY_GRACE_SECONDS)
        return false;
    OWNED_FD int file = openat(folder, name, O_RDONLY | OPEN_FLAGS);
    if (file < 0)
        return status.st_size == 0;
    uint64_t magic = 0;
    return !file_is_locked(file) && read(file, &magic, sizeof magic) >= 0 && magic == 0;
}

void claim_sweep(const struct claim *claim)
{
    SCOPED(text_list) names = {0};
    struct error ignored;
    if (claim->folder >= 0 && directory_list(claim->path, &names, &ignored))
        VECTOR_EACH (name, &names)
            if (folder_is_segment_name(*name) && is_abandoned(claim->folder, *name))
                (void)unlinkat(claim->folder, *name, 0);
}

void claim_free(struct claim *claim)
{
    if (!claim->path)
        return;
    /* The grace that lets a restart lose nothing runs from now. */
    if (claim->lock >= 0)
        (void)futimens(claim->lock, NULL);
    let_go(claim);
    free(claim->path);
    claim->path = NULL;
}
