/* The harnesses whose lines one run of `cargo bench` may mix. Each `_read_line` gives whether the
   line was its own, and clears `*ok` if it was faulty. */
#pragma once

#include "formats/core/suite_log.h"

/* Takes a number and its unit off `rest`. `per` follows the unit, as in "/iter". */
bool cargo_take_value(struct suite_log *log, struct span *rest, const char *per,
                      struct value *value, struct error *error);

#define DIVAN_HEADER "fastest\\h++\u2502 slowest\\h++\u2502 median\\h++\u2502 mean\\h++\u2502"

/* Zero-initialise to use, and free `path`. */
struct divan {
    bool in_table;
    struct buffer path;
    struct {
        size_t indent;
        size_t path_length; /* before its name */
    } levels[32];
    size_t depth;
    size_t result; /* the number of the trial that further rows belong to, from 1; else 0 */
    bool in_allocations;
};

/* The line keeps the space at its start. */
bool divan_read_line(struct divan *divan, struct suite_log *log, struct span line, bool *ok,
                     struct error *error);

/* gungraun has the new count, a bar, the old one, and the change in brackets. */
#define GUNGRAUN_COUNT "^\\h*+([A-Z][-+\\w ]*+):\\h++([\\d.,]++|N/A)\\|\\S++\\h++\\("
#define IAI_COUNT                                                                                  \
    "^\\h*+(Instructions|(?:L[12]|RAM) (?:Accesses|(?:Data )?Hits)|Total read\\+write|Estimated "  \
    "Cycles):\\h++(\\d[^\\s|]*+)(?:\\h++\\(|\\h*+$)"

/* Zero-initialise to use. */
struct iai {
    struct span title; /* of a benchmark that has no count yet */
    struct span tool;  /* of valgrind, if it is not the main one */
    size_t result;     /* the number of the trial in hand, from 1; else 0 */
};

bool iai_read_line(struct iai *iai, struct suite_log *log, struct span line, struct span previous,
                   bool *ok, struct error *error);
