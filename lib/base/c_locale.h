/* Switches the calling thread alone to the C locale, so that numbers keep
   their decimal point and the host's own locale is never touched. */
#pragma once

#include <locale.h>

/* The C locale is a static object in glibc and musl, so this doesn't allocate. */
static inline locale_t c_locale_enter(void)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : (locale_t)0;
}

static inline void c_locale_leave(locale_t saved)
{
    if (saved)
        freelocale(uselocale(saved));
}
