/* What tare and its launcher say to each other, over the stream socket that is the
   launcher's standard input. Each request gets one reply, in order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LAUNCH_PROTOCOL = 2 };

enum launch_kind {
    /* Processes that outlive the command get a moment to finish, and are then ended. */
    LAUNCH_CONTAINED,
    LAUNCH_MEASURED, /* the same, with hardware counters */
    LAUNCH_LASTING,  /* they stay until LAUNCH_STOP */
    /* Over when the command fails or no process is left, so that it may daemonize. */
    LAUNCH_SERVICE,
    LAUNCH_STOP, /* ends every process; a command that is running replies first */
};

/* The CPU on which a command takes turns with the other side of a lockstep pair. */
struct shared_cpu {
    uint32_t is_given;
    int32_t number;
};

/* All kinds but LAUNCH_STOP come with three descriptors, and are followed by texts that
   each end in a NUL: the folder, the program, the arguments, the environment. */
struct launch_request {
    uint32_t protocol;
    enum launch_kind kind;
    uint32_t argument_count;
    uint32_t variable_count;
    uint64_t text_bytes;
    struct shared_cpu shared;
};

/* A figure that the machine may not give. */
struct optional_count {
    uint64_t value;
    int error; /* an errno, or 0 */
};

/* Of a whole process tree. */
struct tree_usage {
    uint64_t user_ns, sys_ns;
    uint64_t peak_rss_bytes;      /* of its largest process */
    uint64_t tree_peak_rss_bytes; /* 0 unless it was asked for */
    bool has_several;             /* processes */
    bool lacks_events;            /* the kernel counts no faults, blocks or switches */
    /* Some ended with nobody to wait for them, so only `whole_cpu_ns` and the hardware
       counters have their work. */
    bool lost_processes;
    struct optional_count whole_cpu_ns;
    uint64_t minor_faults, major_faults;
    uint64_t block_in, block_out;
    uint64_t context_switches;
    struct optional_count read_bytes, written_bytes;
    struct optional_count instructions, cycles; /* EBUSY: counted only part of the time */
};

/* A command's own time so far, at even steps from its start. The step grows so that they fit. */
enum { TIMELINE_MARKS = 1024 };
struct own_timeline {
    uint64_t started_ns, step_ns;
    uint32_t count;
    float cpu_seconds[TIMELINE_MARKS], blocked_seconds[TIMELINE_MARKS];
};

struct launch_reply {
    int start_error; /* an errno if the command could not be started */
    int status;      /* as wait() gives it */
    bool stopped;    /* LAUNCH_STOP came before the command had ended */
    bool wanted_terminal;
    bool outlived;      /* by other processes of its tree */
    bool ended_orphans; /* some of which did not finish by themselves */
    uint64_t wall_ns;
    uint64_t own_ns, blocked_ns; /* on a shared CPU, else 0; see launcher/own_time.h */
    bool had_helpers;            /* there, more than one thread was seen to do the work */
    struct tree_usage usage;
    struct own_timeline timeline; /* on a shared CPU */
};
