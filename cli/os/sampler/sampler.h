/* Samples the stacks of every thread under some launchers, on a thread of its own. It follows them
   with ptrace, which needs no privilege over one's own descendants. A running thread is sampled by
   perf_event where the kernel allows that, and is otherwise stopped for a moment. A waiting thread
   is read through /proc, and so is left alone. */
#pragma once

#include "os/sampler/sample.h"
#include "util/error.h"

struct sampler;

/* Follows all that the first launcher starts from now on, and all that the others have started.
   NULL if the system forbids it. */
struct sampler *sampler_start(const pid_t *launchers, size_t count, struct sample_sink sink,
                              struct error *error);

/* Lets the processes go, frees the sampler, and gives "perf_event" or "ptrace". */
const char *sampler_stop(struct sampler *sampler);
