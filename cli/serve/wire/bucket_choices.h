/* The classic bounds that --buckets asks for. */
#pragma once

#include "snapshot/edges.h"
#include "util/text.h"

struct edge_list VECTOR_OF(uint64_t);

struct bucket_choice {
    char *pattern; /* NULL for the metrics that have no bounds of their own */
    bool has_times, has_sizes;
    /* The same bounds in the terms of each sort of metric. */
    struct edge_list nanoseconds, integers, reals;
};
struct bucket_choices VECTOR_OF(struct bucket_choice);

/* Each text is [NAME=]BOUND,... The choices are to be freed either way. */
bool bucket_choices_parse(struct bucket_choices *choices, const struct text_list *texts,
                          struct error *error);

/* Fits `choose_edges` of struct exposition_options. */
struct edges bucket_choices_edges(const void *choices, const struct snapshot_metric *metric);

void bucket_choices_free(struct bucket_choices *choices);
