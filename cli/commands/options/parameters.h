/* The values that `tare run --param` scans, in every combination. */
#pragma once

#include "contract/contract.h"

struct parameter {
    char *placeholder; /* the name in its braces */
    char *variable;    /* through which a value stays text */
    struct text_list values;
    bool used;
    bool warned;
};

/* Zero-initialise to use. */
struct parameters {
    VECTOR(struct parameter) list;
    size_t combinations;
};

/* Reads each `n=1,2,4`, `n=1..8` or `x=0..1:0.25`. The caller frees them even after a failure. */
bool parameters_parse(const struct text_list *flags, struct parameters *parameters,
                      struct error *error);
void parameters_free(struct parameters *parameters);

/* Puts one combination's values in for the placeholders of a cell's commands and input, and sets
   the variables that those mention. */
void parameters_apply(struct parameters *parameters, size_t combination,
                      struct contract_cell *cell);

/* The same for a cell's name, which gains the values that it has no placeholder for. */
void parameters_name(struct parameters *parameters, size_t combination, bool is_command,
                     char **name);

/* Refuses a parameter that was substituted nowhere. */
bool parameters_check_used(const struct parameters *parameters, struct error *error);
