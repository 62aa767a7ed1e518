/* HOLD_LOCK(stages) calls stages_lock(), and stages_unlock() when the scope ends. */
#pragma once

#define HOLD_LOCK(name)                                                                            \
    __attribute__((cleanup(release_held_lock), unused)) void (*const unlock)(void) =               \
        (name##_lock(), name##_unlock)

static inline void release_held_lock(void (*const *unlock)(void))
{
    (*unlock)();
}
