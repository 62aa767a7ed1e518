/* Flags as data, and the words that are left when they have been parsed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"
#include "util/text.h"

/* How a flag is stored, and the type of the field that it is stored in. */
enum flag_type {
    FLAG_SWITCH,   /* bool */
    FLAG_TEXT,     /* const char * */
    FLAG_LIST,     /* struct text_list: repeatable */
    FLAG_COUNT,    /* struct flag_count */
    FLAG_DURATION, /* struct flag_duration */
    FLAG_CHOICE,   /* struct flag_count: the index in `choices` */
};

struct flag_count {
    bool given;
    uint64_t value;
};

struct flag_duration {
    bool given;
    double seconds;
};

struct flag {
    const char *name;  /* without its dashes; NULL ends a table */
    const char *value; /* what help calls the value; FILE and DIR complete as paths */
    enum flag_type type;
    size_t offset;
    const char *help; /* a phrase of at most 54 columns */
    const char *const *choices;
    bool rare; /* listed by --help-all and the man page, so that --help fits a screen */
};

/* A table of flags that several commands can share, and where the struct that
   it fills lies in this command's options. */
struct flag_group {
    const struct flag *flags; /* NULL ends the list */
    size_t offset;
};

struct arguments {
    const char **words; /* all that is not a flag */
    size_t count;
    size_t before_dashes;   /* how many came before "--"; `count` if there was none */
    struct text_list flags; /* each "NAME" or "NAME=VALUE", as they came */
};
