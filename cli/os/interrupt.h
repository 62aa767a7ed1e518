/* Ctrl-C, SIGTERM and SIGHUP, turned into a request to wind the run up. Every thread
   sees it. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

void interrupt_catch(void);
bool interrupted(void);

/* Sets the interrupts so far aside for this thread, so that a cleanup can run and only a new one
   stops it. `false` brings them back. */
void interrupt_set_aside(bool aside);

/* poll() that also returns for an interrupt, whenever that came. The deadline is in
   monotonic seconds, and may be infinite. */
void interruptible_poll(struct pollfd *events, size_t count, double deadline);

/* Dies of the signal that was caught, if any, so that a calling script stops too. */
void interrupt_pass_on(void);
