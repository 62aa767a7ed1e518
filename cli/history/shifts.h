/* Finds where a series moved to a new level and stayed there. */
#pragma once

#include "base/vector.h"

/* A series with fewer points than this can show no shift. */
enum { LEAST_POINTS_FOR_SHIFT = 10 };

struct shift {
    size_t index;         /* of the first point at the new level */
    double before, after; /* the medians from the shift before it, and up to the next */
    double change;        /* relative, and infinite from 0 */
};
struct shifts VECTOR_OF(struct shift);

/* The shifts in finite `values`, in order, that are at least `least_change` of the level
   before them. The caller frees the vector. */
struct shifts find_shifts(const double *values, size_t count, double least_change);
