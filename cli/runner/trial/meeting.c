/* Where the two trials of a lockstep pair wait for each other. */
#include "runner/trial/meeting.h"

void meeting_enter(struct meeting *meeting)
{
    pthread_mutex_lock(&meeting->floor);
}

void meeting_start_workload(struct meeting *meeting)
{
    meeting->ready++;
    pthread_cond_broadcast(&meeting->changed);
    while (meeting->ready + meeting->left < 2)
        pthread_cond_wait(&meeting->changed, &meeting->floor);
    pthread_mutex_unlock(&meeting->floor);
}

void meeting_end_workload(struct meeting *meeting)
{
    pthread_mutex_lock(&meeting->floor);
    meeting->ended++;
    pthread_cond_broadcast(&meeting->changed);
    while (meeting->ended < meeting->ready)
        pthread_cond_wait(&meeting->changed, &meeting->floor);
}

void meeting_leave(struct meeting *meeting)
{
    meeting->left++;
    pthread_cond_broadcast(&meeting->changed);
    pthread_mutex_unlock(&meeting->floor);
}
