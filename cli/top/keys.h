/* The keys. One table says what each does, and the help screen shows that table. */
#pragma once

#include "top/dashboard.h"

struct binding {
    const char *label; /* NULL ends the table */
    const char *help;
    uint32_t keys[6];
    void (*act)(struct dashboard *dashboard, uint32_t key);
};
extern const struct binding bindings[];

void keys_press(struct dashboard *dashboard, uint32_t key);
