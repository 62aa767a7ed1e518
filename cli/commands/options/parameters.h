/* The values that `tare run --param` scans, in every combination. */
#pragma once

#include "util/text.h"

struct parameter {
    char *placeholder; /* the name in its braces */
    struct text_list values;
    bool used;
};

/* Zero-initialise to use. */
struct parameters {
    VECTOR(struct parameter) list;
    size_t combinations;
};

/* Reads each `n=1,2,4`, `n=1..8` or `n=0..100:10`. The caller frees them even after a failure. */
bool parameters_parse(const struct text_list *flags, struct parameters *parameters,
                      struct error *error);
void parameters_free(struct parameters *parameters);

/* Replaces the placeholders in `*text`, which may be NULL, with one combination's values. */
void parameters_substitute(struct parameters *parameters, size_t combination, char **text);

/* The same for a command's name, which gains the values that it has no placeholder for. */
void parameters_name(struct parameters *parameters, size_t combination, char **name);

/* Refuses a parameter that was substituted nowhere. */
bool parameters_check_used(const struct parameters *parameters, struct error *error);
