/* A command of known cost. Its arguments are steps, done in order:
     touch MIB     makes that much memory resident
     burn MS       uses that much CPU time, or spins for ever if MS is 0
     write BYTES   to standard output          complain BYTES   to standard error
     exit STATUS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static void touch(size_t bytes)
{
    if (mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
        MAP_FAILED)
        exit(99);
}

static void burn(long milliseconds)
{
    while (!milliseconds || clock() / (CLOCKS_PER_SEC / 1000) < milliseconds)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void write_lines(int descriptor, long bytes)
{
    char lines[1000];
    for (size_t i = 0; i < sizeof lines; i++)
        lines[i] = i % 50 == 49 ? '\n' : 'x';
    for (ssize_t done; bytes > 0; bytes -= done)
        if ((done = write(descriptor, lines, bytes < 1000 ? (size_t)bytes : sizeof lines)) < 0)
            exit(99);
}

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        long amount = atol(argv[i + 1]);
        if (!strcmp(argv[i], "touch"))
            touch((size_t)amount << 20);
        else if (!strcmp(argv[i], "burn"))
            burn(amount);
        else if (!strcmp(argv[i], "write"))
            write_lines(STDOUT_FILENO, amount);
        else if (!strcmp(argv[i], "complain"))
            write_lines(STDERR_FILENO, amount);
        else
            return !strcmp(argv[i], "exit") ? (int)amount : 99;
    }
    return 0;
}
