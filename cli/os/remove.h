/* Removing a folder. The launcher links this too, so it needs libc alone. */
#pragma once

/* Removes a folder and all below it, as far as it can, following no link and entering no mount.
   Read-only folders, such as Go's module cache has, go too. */
void directory_remove(const char *path);
