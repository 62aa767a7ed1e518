/* One thread of a sampled process: what it is doing, and how much time each sample stands for. */
#pragma once

#include "os/sampler/perf_ring.h"
#include "os/sampler/sample.h"

/* As the scheduler counts. They are exact only while the thread is off its CPU. */
struct thread_times {
    uint64_t cpu_ns, queued_ns, turns;
};

struct traced_thread {
    pid_t id;
    uint32_t number;
    struct traced_process *process;
    struct perf_ring *ring; /* NULL for one that is sampled by stopping it */
    bool has_ended;
    bool was_running; /* at the last look */

    struct thread_times times;
    uint64_t timed_ns;                  /* when those were read */
    uint64_t owed_cpu_ns, owed_wait_ns; /* that no sample stands for yet */
    bool has_run;                       /* in a sample */

    enum activity activity; /* at the last look */
    struct registers wait;  /* where it was last seen waiting */
    uint64_t asked_ns;      /* when it was told to stop; 0 once it has */
    bool asked_in_wait;     /* that was for its registers, and it will go back to the wait */
};

/* Starts its clocks. */
void traced_thread_begin(struct traced_thread *thread);

/* Samples it if it waits, and gives whether it runs. `elapsed_ns` is since the last look. */
bool traced_thread_look(struct traced_thread *thread, const struct sample_sink *sink,
                        uint64_t elapsed_ns);

bool traced_thread_runs(const struct traced_thread *thread);
bool traced_thread_is_in_call(const struct traced_thread *thread);

/* Moves the calling thread to that one's CPU. */
void traced_thread_join_cpu(const struct traced_thread *thread);

/* Tells it to stop, for a sample. */
void traced_thread_ask(struct traced_thread *thread);

/* Samples a thread that has stopped, if that was asked for or it `is_ending`. */
void traced_thread_stopped(struct traced_thread *thread, const struct sample_sink *sink,
                           bool is_ending);

/* Passes on what its ring holds. */
void traced_thread_drain(struct traced_thread *thread, const struct sample_sink *sink);
