/* A plugin that uses libtare, for a host that may not. */
#include <tare/tare.h>

void plugin_work(void);

void plugin_work(void)
{
    tare_counter_add(tare_counter_new("plugin_calls_total", "Calls."), 1);
}
