/* A lane's launchers, folders and ports. */
#include "runner/lane/lane.h"

#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu_list.h"
#include "os/cpu_shares.h"
#include "os/machine.h"
#include "os/remove.h"
#include "util/file.h"

/* The system calls a port free until a trial binds it, and may offer it twice meanwhile. */
static atomic_bool port_is_claimed[UINT16_MAX + 1];

/* Absolute, since commands run in other folders. */
static char *make_root(struct lane *lane, const char *parent)
{
    OWNED char *pattern = format_text("%s/tare-run-XXXXXX", parent);
    char *root = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (root)
        *vector_push(&lane->roots) = root;
    return root;
}

bool lane_open(struct lane *lane, const char *cpus, size_t service_count, struct error *error)
{
    struct launcher launcher = {.scratch = &lane->roots};
    lane->run_launcher = lane->trial_launcher = lane->probe_launcher = launcher;
    launcher.cpus = cpus ? &lane->cpus : NULL;
    lane->workload_launcher = launcher;
    while (lane->service_launchers.count < service_count)
        *vector_push(&lane->service_launchers) = launcher;
    lane->cpus = cpus_of_thread();
    if (cpus && !cpu_list_parse(cpus, &lane->cpus, error))
        return false;
    if (!(lane->files = make_root(lane, temporary_folder())))
        return fail_errno(error, "can't make a folder in %s (set TMPDIR to use another)",
                          temporary_folder());
    if (!(lane->memory = make_root(lane, MEMORY_FOLDER)))
        lane->memory = lane->files;
    lane->trial_files = format_text("%s/tmp", lane->files);
    lane->segments = format_text("%s/workload", lane->memory);
    /* One launcher starts at once, so that the folders go even if tare is killed. */
    return launcher_open(&lane->workload_launcher, error);
}

bool lane_open_twin(struct lane *lane, struct error *error)
{
    lane->twin = allocate(1, sizeof *lane->twin);
    return lane_open(lane->twin, NULL, 0, error);
}

int lane_next_cpu(struct lane *lane)
{
    for (size_t i = 0; i < CPU_SETSIZE; i++) {
        lane->last_cpu = (lane->last_cpu + 1) % CPU_SETSIZE;
        if (CPU_ISSET(lane->last_cpu, &lane->cpus))
            break;
    }
    return (int)lane->last_cpu;
}

void lane_close(struct lane *lane)
{
    if (lane->twin)
        lane_close(lane->twin);
    free(lane->twin);
    VECTOR_EACH (launcher, &lane->service_launchers)
        launcher_close(launcher);
    launcher_close(&lane->workload_launcher);
    launcher_close(&lane->probe_launcher);
    launcher_close(&lane->trial_launcher);
    launcher_close(&lane->run_launcher);
    VECTOR_EACH (root, &lane->roots)
        directory_remove(*root);
    (void)lane_renew_ports(lane, 0, NULL);
    vector_free(&lane->ports);
    vector_free(&lane->service_launchers);
    text_list_free(&lane->roots);
    free(lane->trial_files);
    free(lane->segments);
}

/* 0 if there is none. */
static uint16_t find_free_port(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return 0;
    if (bind(probe, (struct sockaddr *)&address, length) == 0)
        (void)getsockname(probe, (struct sockaddr *)&address, &length);
    close(probe);
    return ntohs(address.sin_port);
}

bool lane_renew_ports(struct lane *lane, size_t count, struct error *error)
{
    enum { MOST_REPEATS = 1000 };
    VECTOR_EACH (port, &lane->ports)
        port_is_claimed[*port] = false;
    lane->ports.count = 0;
    for (size_t tries = 0; lane->ports.count < count; tries++) {
        uint16_t port = find_free_port();
        if (!port || tries > count + MOST_REPEATS)
            return fail_errno(error, "can't find a free port on 127.0.0.1");
        if (!atomic_exchange(&port_is_claimed[port], true))
            *vector_push(&lane->ports) = port;
    }
    return true;
}

bool scratch_renew(const char *path, struct error *error)
{
    SCOPED(text_list) names = {0};
    bool is_fresh = access(path, R_OK | W_OK | X_OK) == 0 && directory_list(path, &names, error) &&
                    !names.count;
    if (is_fresh)
        return true;
    directory_remove(path);
    return mkdir(path, 0700) == 0 || fail_errno(error, "can't make a fresh folder %s", path);
}
