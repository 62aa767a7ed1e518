/* What `tare gate --example` prints: a contract that runs as it is. */
#ifndef TARE_COMMANDS_GATE_EXAMPLE_H
#define TARE_COMMANDS_GATE_EXAMPLE_H

extern const char gate_example[];

#endif
