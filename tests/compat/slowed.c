/* Computes and allocates in proportion to its argument, for a profile to find. */
#include <stdlib.h>
#include <string.h>

static char *volatile block;

__attribute__((noinline)) static void grow(size_t size)
{
    block = malloc(size);
    if (block)
        memset(block, 1, size);
}

__attribute__((noinline)) static void spin(long steps)
{
    for (volatile long step = 0; step < steps; step++)
        ;
}

int main(int argc, char **argv)
{
    long amount = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    grow((size_t)amount << 22);
    spin(amount * 30000000);
    return 0;
}
