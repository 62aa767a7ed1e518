/* A program that only starts and exits, with and without using libtare on the way. */
#ifdef INSTRUMENTED
#include <tare/tare.h>
#endif

int main(void)
{
#ifdef INSTRUMENTED
    TARE_TIME_SCOPE(tare_timer_new("main_seconds", "Time in main."));
    tare_counter_add(tare_counter_new("starts_total", "Starts."), 1);
#endif
    return 0;
}
