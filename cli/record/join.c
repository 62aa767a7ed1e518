/* Joins two records that were measured apart. */
#include "record/join.h"

static bool add_side(struct record *joined, const struct record *from, enum side side,
                     struct error *error)
{
    enum side own = record_has_side(from, SIDE_CANDIDATE) ? SIDE_CANDIDATE : SIDE_REFERENCE;
    if (own == SIDE_CANDIDATE && record_has_side(from, SIDE_REFERENCE))
        record_warn(joined, "the %s's file holds two sides; only its candidate is used",
                    side_names[side]);
    subject_copy(&joined->provenance.subjects[side], &from->provenance.subjects[own]);
    uint32_t first_host = provenance_append_hosts(&joined->provenance, &from->provenance);
    VECTOR_EACH (warning, &from->warnings)
        record_warn(joined, "%s", *warning);
    joined->incomplete |= from->incomplete;

    if (!record_copy_metrics(joined, from, error))
        return false;
    VECTOR_EACH (trial, &from->trials) {
        if (trial->side != own)
            continue;
        struct trial *copy = record_copy_trial(joined, from, trial, error);
        if (!copy)
            return false;
        copy->side = side;
        copy->order = joined->trials.count;
        copy->host = first_host + trial->host;
    }
    return true;
}

bool record_join(const struct record *reference, const struct record *candidate,
                 struct record *joined, struct error *error)
{
    joined->design = DESIGN_BLOCKS;
    if (reference->provenance.hosts.count && candidate->provenance.hosts.count) {
        OWNED char *differences =
            host_differences(reference->provenance.hosts.items, candidate->provenance.hosts.items);
        if (differences)
            record_warn(joined, "the two sides ran on different hosts: %s", differences);
    }
    return add_side(joined, reference, SIDE_REFERENCE, error) &&
           add_side(joined, candidate, SIDE_CANDIDATE, error);
}
