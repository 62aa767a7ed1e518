/* The counters of the process's sends and receives. */
#pragma once

/* Once, at the start. */
void sockets_open(void);
