/* Loads and saves the accounts. Others may write in the folder, so no link is followed. */
#include "serve/collect/accounts_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/segment_folder.h"
#include "util/file.h"

#define SPARE_FILE "totals.spare"

enum {
    SPARE_MARGIN_BYTES = 256 << 10,
    OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY,
};

bool accounts_load(struct accounts *accounts, const struct claim *claim, struct error *error)
{
    OWNED char *path = format_text("%s/" ACCOUNTS_FILE, claim->path);
    struct stat folder;
    struct stat file;
    SCOPED(buffer) text = {0};
    bool done;
    if (fstat(claim->folder, &folder) != 0 || lstat(path, &file) != 0)
        done = errno == ENOENT || fail_errno(error, "can't read %s", path);
    else if (!folder_trusts_file(&folder, &file, claim->group))
        done = fail(error, "%s: not a regular file, or another user's", path);
    else
        done = file_read_text(path, MOST_FILE_BYTES, &text, error) &&
               accounts_parse(accounts, buffer_text(&text), text.length, path, error);
    if (!done) {
        struct error cause = *error;
        error_set(error, "%.3000s; to start the totals from zero, move that file away",
                  cause.message);
    }
    return done;
}

static int open_spare(const struct claim *claim)
{
    int file = openat(claim->folder, SPARE_FILE, O_WRONLY | OPEN_FLAGS);
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        status.st_uid == geteuid())
        return file;
    close_if_open(&file);
    (void)unlinkat(claim->folder, SPARE_FILE, 0);
    return openat(claim->folder, SPARE_FILE, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
}

void accounts_reserve_room(const struct claim *claim)
{
    struct stat saved = {0};
    (void)fstatat(claim->folder, ACCOUNTS_FILE, &saved, AT_SYMLINK_NOFOLLOW);
    OWNED_FD int file = open_spare(claim);
    if (file >= 0)
        (void)fallocate(file, FALLOC_FL_KEEP_SIZE, 0,
                        saved.st_size + saved.st_size / 4 + SPARE_MARGIN_BYTES);
}

bool accounts_save(const struct accounts *accounts, const struct claim *claim, struct error *error)
{
    SCOPED(buffer) text = {0};
    accounts_write(accounts, &text);
    if (text.failed)
        out_of_memory();
    if (text.length > MOST_FILE_BYTES)
        return fail(error, "%s/" ACCOUNTS_FILE " would be larger than 1 GiB", claim->path);
    OWNED_FD int file = open_spare(claim);
    bool shared = claim->group != NO_GROUP && fchown(file, (uid_t)-1, claim->group) == 0;
    bool done = file >= 0 && fchmod(file, shared ? 0640 : 0600) == 0 &&
                write_all(file, text.data, text.length) &&
                ftruncate(file, (off_t)text.length) == 0 && fsync(file) == 0 &&
                renameat(claim->folder, SPARE_FILE, claim->folder, ACCOUNTS_FILE) == 0 &&
                (fsync(claim->folder) == 0 || errno == EINVAL);
    return done || fail_errno(error, "can't write %s/" ACCOUNTS_FILE, claim->path);
}
