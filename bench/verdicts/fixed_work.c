/* Does as many steps of arithmetic as its argument says. Given a second, N, it does seven times as
   many in one run of N, at random, and says so. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

int main(int argc, char **argv)
{
    uint64_t state = 1;
    uint64_t steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t draw;
    if (argc > 2 && getrandom(&draw, sizeof draw, 0) > 0 &&
        draw % strtoull(argv[2], NULL, 10) == 0) {
        steps *= 7;
        puts("{\"slow\": 1}");
    }
    for (; steps; steps--) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state == 0;
}
