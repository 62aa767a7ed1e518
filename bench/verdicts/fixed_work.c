/* Does as many steps of arithmetic as its argument says. */
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    uint64_t state = 1;
    for (uint64_t steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0; steps; steps--) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    return state == 0;
}
