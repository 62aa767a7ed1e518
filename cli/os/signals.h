/* What the program does with signals outside a run, which has interrupt.h. */
#pragma once

/* Turns a closed pipe and a file too large into failed writes. */
void signals_let_writes_fail(void);

/* Blocks Ctrl-C, SIGTERM and SIGHUP, and gives a descriptor that they make readable, or -1. */
int signals_open_stops(void);

/* Has any signal that would end the process call this first, in its handler. */
void signals_call_before_death(void (*last_words)(void));

/* Stops the process group as Ctrl-Z does, whatever handler is set, until it is continued. */
void signals_suspend(void);
