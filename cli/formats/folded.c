/* A record's profiles as folded stacks, which flame graph viewers read. */
#include <math.h>

#include "formats/core/format.h"

static void write_side(const struct profile *profile, enum side side, const struct buffer *roots,
                       struct buffer *out)
{
    VECTOR_EACH (stack, &profile->stacks) {
        double mean = stack_mean(profile, stack, side);
        if (mean == 0)
            continue;
        buffer_append_text(out, buffer_text(roots));
        if (profile->runs[SIDE_REFERENCE])
            folded_append_frame(out, side_names[side]);
        for (size_t i = 0; i < stack->depth; i++)
            folded_append_frame(out, profile->frames.items[stack->frames[i]].name);
        buffer_truncate(out, out->length - 1);
        buffer_printf(out, " %.0f\n", ceil(mean));
    }
}

static bool write_folded(const struct record *record, struct buffer *out, struct error *error)
{
    bool names_cells = false;
    bool names_measures = false;
    VECTOR_EACH (profile, &record->profiles) {
        names_cells |= !text_equals(profile->cell, record->profiles.items->cell);
        names_measures |= profile->measure != record->profiles.items->measure;
    }
    VECTOR_EACH (profile, &record->profiles) {
        SCOPED(buffer) roots = {0};
        if (names_measures)
            folded_append_frame(&roots, profile_measure_names[profile->measure]);
        if (names_cells)
            folded_append_frame(&roots, profile->cell);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            write_side(profile, side, &roots, out);
    }
    return record->profiles.count ||
           fail(error, "these results have no stacks; measure with --where to take them");
}

const struct format folded_format = {.name = "folded", .write = write_folded};
