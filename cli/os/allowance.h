/* The share of the machine that this process may use. */
#pragma once

#include <stdint.h>

/* Each is UINT64_MAX where nothing limits it. */
struct allowance {
    uint64_t cpus; /* a quota counts as the CPUs that it takes to use it up */
    uint64_t memory_bytes;
};

/* By the affinity mask and the cgroups. */
struct allowance allowance_read(void);

/* The tightest of all the cgroups, of either version, that hold a process, given the paths of its
   `cgroup` and `mountinfo` files. */
struct allowance allowance_of_cgroups(const char *membership_path, const char *mounts_path);
