/* A command of known instructions. Its arguments are steps, done in order:
     N      goes round a loop N million times
     fork   a child does the remaining steps, and this process waits for it
     exec   this program starts afresh on the remaining steps */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "fork") && fork() != 0)
            return wait(NULL) < 0;
        if (!strcmp(argv[i], "exec")) {
            argv[i] = argv[0];
            return execv(argv[0], argv + i);
        }
        for (volatile long left = (long)(atof(argv[i]) * 1e6); left > 0; left--)
            continue;
    }
    return 0;
}
