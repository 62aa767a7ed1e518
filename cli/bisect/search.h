/* Finds the commits in which a metric moved. It does no I/O: it asks a `prober` for pairs of
   trials and for branches, so tests can hand it any history and any noise. */
#pragma once

#include "rules/statistics.h"

/* Commits are numbers of the prober's choosing. A line is a chain of them from the oldest, each a
   parent of the next. */
struct line VECTOR_OF(size_t);

/* All pairs that were ever run of two commits. A change is the newer's value less the older's, on
   a scale where changes add up. */
struct comparison {
    size_t older, newer;
    struct samples changes;
};

/* What the search wants to know of a comparison. */
struct question;
bool question_is_answered(const struct question *question);

enum finding_kind {
    FOUND_ENDS_DIFFER,
    FOUND_NEARER_OLDER, /* these two are quick, and may be wrong */
    FOUND_NEARER_NEWER,
    FOUND_CONFIRMED,
    FOUND_UNCONFIRMED,
    FOUND_MORE, /* a further change beside a step, or in a merged branch */
};

struct prober {
    void *context;
    /* Adds pairs until the question is answered, time is up or a commit proves broken. False ends
       the search. */
    bool (*measure)(void *context, struct comparison *comparison, const struct question *question);
    /* Whether it is known not to build or run. */
    bool (*is_broken)(void *context, size_t commit);
    /* Whether `merge` has a branch of that number, from 0, besides `parent`. It then fills the line
       from where the two forked to the branch's tip, or leaves it empty if they never did. */
    bool (*branch)(void *context, size_t merge, size_t parent, size_t number, struct line *line);
    /* For progress. `left` commits are still in question. */
    void (*tell)(void *context, enum finding_kind kind, const struct comparison *comparison,
                 size_t left);
};

/* A confirmed change between two commits. */
struct step_found {
    size_t older, newer;
    double change;
    size_t pairs;
    bool is_named;  /* `newer` made it; else any commit that `older` lacks may have */
    bool is_undone; /* a later step took it back, or it takes an earlier one back */
};

/* Set the first four and leave the rest zero. */
struct search {
    struct prober prober;
    double least_change; /* the ends must differ by more */
    size_t most_pairs;   /* of one comparison */
    bool is_steady;      /* its values barely vary, so a few pairs will do */

    VECTOR(struct comparison *) comparisons;
    bool stopped;
    bool is_in_doubt;                /* the ends were shown neither to differ nor to agree */
    double total;                    /* between the ends */
    double least_step;               /* a smaller one is not looked for */
    VECTOR(struct step_found) steps; /* oldest first; none if the ends don't differ */
};

/* It is added if it is new. Pairs from an earlier search may be put in before this one runs. */
struct comparison *search_comparison(struct search *search, size_t older, size_t newer);

/* The median change, or NaN. */
double comparison_change(const struct comparison *comparison);

/* Both ends of the line must be sound. False if the prober ended it. */
bool search_run(struct search *search, const struct line *line);

/* The largest lasting step in the direction of the whole, or NULL. */
const struct step_found *search_main_step(const struct search *search);

void search_free(struct search *search);
