/* What a trial gets fresh. */
#include "runner/workspace.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/job.h"
#include "util/file.h"

/* Absolute, since commands run in other folders. */
static char *make_root(struct workspace *workspace, const char *parent)
{
    char *pattern = format_text("%s/tare-run-XXXXXX", parent);
    char *root = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (root)
        *vector_push(&workspace->roots) = root;
    free(pattern);
    return root;
}

bool workspace_open(struct workspace *workspace, struct error *error)
{
    workspace->files = make_root(workspace, temporary_folder());
    if (!workspace->files)
        return fail_errno(error, "can't make a folder in %s (set TMPDIR to use another)",
                          temporary_folder());
    workspace->memory = make_root(workspace, "/dev/shm");
    if (!workspace->memory)
        workspace->memory = workspace->files;
    workspace->trial_files = format_text("%s/tmp", workspace->files);
    workspace->segments = format_text("%s/workload", workspace->memory);
    return true;
}

void workspace_close(struct workspace *workspace)
{
    VECTOR_EACH (root, &workspace->roots)
        directory_remove(*root);
    text_list_free(&workspace->roots);
    free(workspace->trial_files);
    free(workspace->segments);
}

bool scratch_is_empty(const char *path)
{
    struct text_list names = {0};
    struct error ignored;
    bool empty = directory_list(path, &names, &ignored) && !names.count;
    text_list_free(&names);
    return empty;
}

bool scratch_renew(const char *path, struct error *error)
{
    if (scratch_is_empty(path))
        return true;
    directory_remove(path);
    return mkdir(path, 0700) == 0 || fail_errno(error, "can't make a fresh folder %s", path);
}

/* Each socket stays bound until the last port is found, so that none comes twice. */
bool find_free_ports(unsigned *ports, size_t count, struct error *error)
{
    if (!count)
        return true;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (probe >= 0 && bind(probe, (struct sockaddr *)&address, length) == 0 &&
               getsockname(probe, (struct sockaddr *)&address, &length) == 0) ||
              fail_errno(error, "can't find a free port on 127.0.0.1");
    ports[0] = ntohs(address.sin_port);
    ok = ok && find_free_ports(ports + 1, count - 1, error);
    if (probe >= 0)
        close(probe);
    return ok;
}
