/* Where the two trials of a lockstep pair wait for each other. Their workloads start together, and
   nothing else of either trial runs beside a workload or beside the other's hooks. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct meeting {
    pthread_mutex_t floor; /* a trial holds it for all but its workload */
    pthread_cond_t changed;
    int cpu;
    /* The side that ends first goes on taking its turns, so that a program's own clock is
       stretched alike from start to end. */
    bool keeps_company;
    unsigned ready; /* how many trials have reached their workload, are past it, and have left */
    atomic_uint ended;
    unsigned left;
};
#define MEETING_OF_TWO                                                                             \
    {                                                                                              \
        .floor = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                    \
    }

/* Each trial calls these in order. One that fails early may leave out the middle two. */
void meeting_enter(struct meeting *meeting);
void meeting_start_workload(struct meeting *meeting);
void meeting_end_workload(struct meeting *meeting);
void meeting_leave(struct meeting *meeting);
