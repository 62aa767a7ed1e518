/* Removing a folder. */
#include "os/remove.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

/* Unlike nftw, fts shows a folder before it reads it, in time to unlock it. */
void directory_remove(const char *path)
{
    FTS *walk =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D)
            (void)remove(entry->fts_accpath);
        else if ((~entry->fts_statp->st_mode & S_IRWXU) &&
                 entry->fts_statp->st_dev == walk->fts_dev)
            (void)chmod(entry->fts_accpath, S_IRWXU);
    }
    (void)fts_close(walk);
}
