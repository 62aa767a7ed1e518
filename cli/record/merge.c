/* Makes one record of several: by merging them, or by joining two as its sides. */
#include "record/merge.h"

#include <inttypes.h>

static bool check_same(const char *what, const char *side, const char *first, const char *second,
                       struct error *error)
{
    return text_equals(first, second) ||
           fail(error,
                "these are not shards of one run: the %s's %s is %s in one and %s in another", side,
                what, first ? first : "unknown", second ? second : "unknown");
}

static bool check_shards(const struct record *into, const struct record *from, struct error *error)
{
    if (!check_same("SHA-256", "contract", into->contract.sha256, from->contract.sha256, error) ||
        !check_same("design", "run", design_names[into->design], design_names[from->design],
                    error) ||
        !check_same("mode", "run", into->provenance.mode, from->provenance.mode, error))
        return false;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const struct subject *a = &into->provenance.subjects[side];
        const struct subject *b = &from->provenance.subjects[side];
        if (!check_same("revision", side_names[side], a->revision, b->revision, error) ||
            !check_same("image digest", side_names[side], a->image_digest, b->image_digest,
                        error) ||
            !check_same("checkout", side_names[side], a->dirty ? "edited" : "as committed",
                        b->dirty ? "edited" : "as committed", error))
            return false;
    }
    if (!listings_equal(into, from))
        return fail(error, "these are not shards of one run: they listed different benchmarks");
    VECTOR_EACH (cell, &from->cells)
        if (record_find_cell(into, cell->name))
            return fail(error, "the cell \"%s\" is in two inputs; is a shard given twice?",
                        cell->name);
    return true;
}

/* What the pooled records disagree on can no longer be said of the whole. */
static void drop_disagreements(struct record *into, const struct record *from)
{
    if (!text_equals(into->contract.sha256, from->contract.sha256)) {
        replace_text(&into->contract.name, NULL);
        replace_text(&into->contract.sha256, NULL);
        buffer_free(&into->contract.bytes);
    }
    into->design = DESIGN_BLOCKS;
    struct subject *subject = &into->provenance.subjects[SIDE_CANDIDATE];
    OWNED char *differences =
        subject_differences(subject, &from->provenance.subjects[SIDE_CANDIDATE]);
    if (differences) {
        record_warn(into, "results of different subjects were merged: %s", differences);
        subject_copy(subject, &(struct subject){0});
    }
}

/* Gives the index that the first of `from`'s hosts has in `into`. */
static uint32_t add_hosts(struct record *into, const struct record *from, bool shards)
{
    struct provenance *own = &into->provenance;
    const struct provenance *other = &from->provenance;
    if (!shards && own->hosts.count == other->hosts.count && own->hosts.count <= 1) {
        OWNED char *differences =
            own->hosts.count ? host_differences(own->hosts.items, other->hosts.items) : NULL;
        if (!differences)
            return 0;
        record_warn(into, "results from different hosts were merged: %s", differences);
    }
    if (!own->hosts.count)
        (void)vector_push(&own->hosts);
    return provenance_append_hosts(own, other);
}

static void add_setting(struct record *into, const char *key, const char *value)
{
    const char *own = text_pairs_get(&into->settings, key);
    OWNED char *both = own && !text_equals(own, value) ? format_text("%s, %s", own, value) : NULL;
    text_pairs_set(&into->settings, key, both ? both : value);
}

static void add_notes(struct record *into, const struct record *from, uint32_t first_host)
{
    into->incomplete |= from->incomplete;
    VECTOR_EACH (warning, &from->warnings)
        record_warn(into, "%s", *warning);
    VECTOR_EACH (setting, &from->settings)
        add_setting(into, setting->key, setting->value);
    if (from->has_seed && from->seed != into->seed)
        add_setting(into, phrase("seed_of_host_%" PRIu32, first_host).text,
                    phrase("%" PRIu64, from->seed).text);
    const char *started_at = from->provenance.started_at;
    if (started_at && into->provenance.started_at &&
        strcmp(started_at, into->provenance.started_at) < 0)
        replace_text(&into->provenance.started_at, started_at);
    if (from->extra && !text_equals(from->extra, into->extra)) {
        char *both = into->extra ? format_text("{\"merged\": [%s, %s]}", into->extra, from->extra)
                                 : copy_text(from->extra);
        free(into->extra);
        into->extra = both;
    }
}

static bool add_trials(struct record *into, const struct record *from, uint32_t first_host,
                       struct error *error)
{
    uint64_t last_order = 0;
    OWNED uint32_t *last_rounds =
        allocate(into->cells.count + from->cells.count, sizeof *last_rounds);
    VECTOR_EACH (trial, &into->trials) {
        if (trial->order > last_order)
            last_order = trial->order;
        if (trial->round > last_rounds[trial->cell])
            last_rounds[trial->cell] = trial->round;
    }
    if (!record_copy_metrics(into, from, error))
        return false;
    VECTOR_EACH (trial, &from->trials) {
        struct trial *copy = record_copy_trial(into, from, trial, error);
        if (!copy)
            return false;
        copy->round += last_rounds[copy->cell];
        copy->order += last_order;
        copy->host = first_host + trial->host;
    }
    return record_check_limits(into, error);
}

bool record_merge(struct record *into, const struct record *from, struct error *error)
{
    bool shards = record_has_side(into, SIDE_REFERENCE) || record_has_side(from, SIDE_REFERENCE) ||
                  !into->trials.count || !from->trials.count;
    if (shards && !check_shards(into, from, error))
        return false;
    VECTOR_EACH (cell, &into->cells)
        if (!cell_check_counts(into, cell, from, error))
            return false;
    if (!shards)
        drop_disagreements(into, from);
    uint32_t first_host = add_hosts(into, from, shards);
    add_notes(into, from, first_host);
    VECTOR_EACH (profile, &from->profiles)
        if (!record_find_cell(into, profile->cell))
            profile_copy(vector_push(&into->profiles), profile);
    return add_trials(into, from, first_host, error);
}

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
