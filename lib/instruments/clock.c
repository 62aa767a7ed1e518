/* Calibrates the cycle counter from readings 20 ms apart, which timed scopes take on
   their way, so that nothing ever waits for it. */
#include "instruments/clock.h"

#include "instruments/library.h"
#include "os/settings.h"

enum {
    CALIBRATION_NS = 20000000,
    /* A wider reading was interrupted. Two of this width err by 0.005% at most. */
    WIDEST_READING_NS = 1000,
    READING_ATTEMPTS = 8,
};

uint64_t cycle_scale;

/* When calibration next has work to do: once it is set up, after the wait, and then never. */
static uint64_t due_ns = UINT64_MAX;
static struct reading {
    uint64_t ns;
    uint64_t cycles;
} first_reading;

void clock_set_up(void)
{
    static bool done; /* a forked child goes on from where its parent was */
    const char *chosen = setting_text("TARE_CLOCK");
    if (!done && (!chosen || strcmp(chosen, "monotonic") != 0) && kernel_trusts_cycles())
        STORE_RELEASE(&due_ns, 0);
    done = true;
}

static bool read_both_clocks(struct reading *reading)
{
    for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
        uint64_t before = monotonic_ns();
        uint64_t cycles = read_cycles();
        uint64_t width = monotonic_ns() - before;
        if (width <= WIDEST_READING_NS) {
            *reading = (struct reading){before + width / 2, cycles};
            return true;
        }
    }
    return false;
}

/* Returns when it is next due. */
static uint64_t calibrate(uint64_t now_ns)
{
    struct reading reading;
    if (!read_both_clocks(&reading))
        return now_ns + CALIBRATION_NS;
    /* The counter may run on through a suspend while the clock stands, so a rate
       counts only if the interval before gave the same. */
    static uint64_t unconfirmed_scale;
    if (first_reading.ns && reading.cycles > first_reading.cycles) {
        __extension__ unsigned __int128 elapsed_ns = reading.ns - first_reading.ns;
        uint64_t scale = (uint64_t)((elapsed_ns << 32) / (reading.cycles - first_reading.cycles));
        uint64_t change =
            scale > unconfirmed_scale ? scale - unconfirmed_scale : unconfirmed_scale - scale;
        if (change <= scale / 1000) {
            STORE_RELEASE(&cycle_scale, scale);
            return UINT64_MAX;
        }
        unconfirmed_scale = scale;
    }
    first_reading = reading;
    return reading.ns + CALIBRATION_NS;
}

uint64_t calibrating_ns(void)
{
    uint64_t now_ns = monotonic_ns();
    if (now_ns < LOAD_RELAXED(&due_ns) || !library_lock())
        return now_ns;
    if (now_ns >= due_ns)
        STORE_RELEASE(&due_ns, calibrate(now_ns));
    library_unlock();
    return monotonic_ns();
}
