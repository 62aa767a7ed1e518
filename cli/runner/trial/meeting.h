/* Where the two trials of a lockstep pair wait for each other. Their workloads start together, and
   nothing else of either trial runs beside a workload or beside the other's hooks. */
#pragma once

#include <pthread.h>

struct meeting {
    pthread_mutex_t floor; /* a trial holds it for all but its workload */
    pthread_cond_t changed;
    int cpu;
    /* How many trials have reached their workload, are past it, and have left. */
    unsigned ready, ended, left;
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
