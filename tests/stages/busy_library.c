/* A library that allocates and syncs before libtare-heap's constructor has run, and again in an
   exit handler and a destructor. Each of the three takes 1,000 bytes and makes one fsync. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void work(const char *message)
{
    char *copy = strcpy(malloc(1000), message); // NOLINT(clang-analyzer-security.*)
    if (write(STDOUT_FILENO, copy, strlen(copy)) < 0)
        _exit(9);
    fsync(STDOUT_FILENO);
    free(copy);
}

static void at_exit(void)
{
    work("atexit\n");
}

__attribute__((constructor)) static void on_load(void)
{
    work("constructor\n");
    atexit(at_exit);
}

__attribute__((destructor)) static void on_unload(void)
{
    work("destructor\n");
}
