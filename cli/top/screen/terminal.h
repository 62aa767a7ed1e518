/* The terminal: taking it over, reading keys, and giving it back on every way out. */
#pragma once

#include <stdint.h>

#include "util/error.h"

/* A key is a character, or one of these, which lie past the last code point. */
enum {
    PRESS_NOTHING = 0x110000, /* time ran out, the size changed, or the key is unknown */
    PRESS_HANGUP,
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_BACKSPACE,
    PRESS_ENTER,
    PRESS_ESCAPE,
    PRESS_INTERRUPT,
};

/* Checks that there is a terminal, and arranges for it to be restored on a fatal signal.
   Call it before the first segment is read, whose SIGBUS guard must be installed last.
   With `input_is_data`, keys come from /dev/tty. */
bool terminal_prepare(bool input_is_data, struct error *error);

bool terminal_open(struct error *error);
void terminal_close(void);

/* Shows what was drawn, and then waits. */
uint32_t terminal_read_key(double most_seconds);
