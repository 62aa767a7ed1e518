/* Carries gauges across fork. The caller holds the lock. */
#ifndef TARE_INSTRUMENTS_FORK_H
#define TARE_INSTRUMENTS_FORK_H

/* Before fork: copies the values that a child keeps into private memory. The segment
   itself won't do, since the parent goes on changing it. */
void fork_save(void);

void fork_resume_parent(void);

/* Leaves the parent's segment. The child makes its own when it first needs one. */
void fork_resume_child(void);

/* Puts the saved values into the child's new segment. */
void fork_restore(void);

#endif
