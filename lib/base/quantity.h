/* Numbers as people read them: three significant digits and a unit. */
#pragma once

enum unit {
    UNIT_COUNT, /* a plain number, and any unit that tare doesn't know */
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_PER_SECOND,
    UNIT_BYTES_PER_SECOND,
};

/* Returned by value, so that `format_quantity(...).text` can be an argument. */
struct short_text {
    char text[32];
};

/* A finite value in the unit that it is shown in: 0.0123 s is 12.3 of " ms", whose scale is 0.001.
 */
struct scaled_quantity {
    double number;
    double scale;
    const char *symbol;
    const char *rate; /* "/s" or "" */
};
struct scaled_quantity scale_quantity(double value, enum unit unit);

/* "12.3 ms", "1.50 MiB", "1234", "12.3k/s"; "-" for NaN, which stands for absent. */
struct short_text format_quantity(double value, enum unit unit);

/* A fraction with its sign: "+8.0%", "-0.25%", "+inf"; "-" for NaN. */
struct short_text format_change(double fraction);

/* A fraction with no sign or trailing zeros: "5%", "2.5%"; "-" for NaN. */
struct short_text format_percent(double fraction);
