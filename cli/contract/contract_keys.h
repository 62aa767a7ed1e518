/* The keys of a contract, one table per kind of mapping. Reading, writing and
   freeing all follow these, so a new key is a field and a row. */
#pragma once

#include <stddef.h>

/* Those before KEY_ROUNDS are single values. */
enum key_type {
    KEY_TEXT,      /* char * */
    KEY_ID,        /* char *, of a-z, 0-9 and - */
    KEY_FREE_ID,   /* the same field, where the text is free */
    KEY_BOOL,      /* bool */
    KEY_SWITCH,    /* bool, written only when true, so that older contracts keep their digest */
    KEY_COUNT,     /* uint64_t */
    KEY_NUMBER,    /* double, not negative */
    KEY_PERCENT,   /* double, as a fraction; NaN if not given */
    KEY_DURATION,  /* double, in seconds; 0 if not given */
    KEY_AMOUNT,    /* struct amount */
    KEY_RULE,      /* const struct rule * */
    KEY_DIRECTION, /* enum direction */
    KEY_ROUNDS,    /* struct round_limits */
    KEY_ACCEPT,    /* struct contract */
    KEY_ENV,       /* struct text_pairs */
    KEY_BUDGETED,  /* struct contract_cell */
    KEY_EXPECT,    /* struct contract_cell */
    KEY_METRICS,   /* struct contract_cell */
    KEY_BUDGETS,   /* struct budgets */
    KEY_SIDE,      /* struct contract_side */
    KEY_SERVICES,  /* struct contract */
    KEY_CELLS,     /* struct contract */
};

struct key {
    const char *name; /* NULL ends a table */
    enum key_type type;
    size_t offset;
};

extern const struct key contract_keys[];
extern const struct key side_keys[];
extern const struct key service_keys[];
extern const struct key cell_keys[];
extern const struct key metric_keys[];
extern const struct key budget_keys[];
extern const struct key accept_keys[];
extern const struct key round_keys[];
