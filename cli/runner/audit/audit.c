/* When a side is rehearsed, what one setup does to another's files, and what is said of it all. */
#include "runner/audit/audit.h"

#include "runner/audit/copies.h"
#include "runner/audit/endings.h"
#include "runner/audit/rehearsal.h"
#include "runner/prepare/sources.h"
#include "runner/prepare/suite.h"
#include "util/file.h"

enum { MOST_SHOWN_CELLS = 3, MOST_COMPARED_CELLS = 100 };

static const struct contract_cell *cell_of(const struct audit *audit, const struct slot *slot)
{
    return &audit->run->contract->cells.items[slot->cell];
}

static enum step refuse(struct audit *audit, const char *fault, struct error *error)
{
    if (audit->run->contract->allow_same || !audit->run->contract->gate_performance) {
        record_warn(audit->record, "%s", fault);
        return STEP_DONE;
    }
    audit->has_refused = true;
    error_set(error, "%s; %s", fault, ALLOW_SAME_HINT);
    return STEP_ERROR;
}

/* Whether the two setups are meant to leave different things. Where they read the same, a program
   may still come out otherwise, by the folder or a variable; data may merely be random. */
static bool setups_differ(const struct audit *audit, const struct slot *a, const struct slot *b,
                          bool for_code)
{
    const struct contract_side *sides = audit->run->contract->sides;
    struct setting settings[] = {prepared_setting(audit->run, cell_of(audit, a), a->side),
                                 prepared_setting(audit->run, cell_of(audit, b), b->side)};
    bool differ = !text_equals(cell_of(audit, a)->setup, cell_of(audit, b)->setup) ||
                  text_tells_apart(cell_of(audit, a)->setup, &settings[0], &settings[1]) ||
                  !text_equals(settings[0].folder, settings[1].folder) ||
                  (for_code && a->side != b->side && (sides[0].env.count || sides[1].env.count));
    text_pairs_free(&settings[0].environment);
    text_pairs_free(&settings[1].environment);
    return differ;
}

/* Whether another setup is all that tells this one's command from another's. */
static bool has_rival_setup(const struct audit *audit, const struct slot *slot)
{
    const struct contract *contract = audit->run->contract;
    const char *command = contract_command(contract, slot->cell, slot->side);
    size_t first = slot->cell - slot->cell % MOST_COMPARED_CELLS;
    for (size_t i = first; i < contract->cells.count && i < first + MOST_COMPARED_CELLS; i++)
        for (enum side side = contract_first_side(contract); side < SIDE_COUNT; side++)
            if (contract->cells.items[i].setup && (i != slot->cell || side != slot->side) &&
                text_equals(command, contract_command(contract, i, side)) &&
                setups_differ(audit, slot, &(struct slot){.cell = i, .side = side}, true))
                return true;
    return false;
}

/* A rehearsal costs a trial, so there is one only where the text can't tell what will be run. */
static bool needs_rehearsal(const struct audit *audit, const struct slot *slot)
{
    const struct contract *contract = audit->run->contract;
    struct contrast contrast = {0};
    if (contract->rule->compares)
        contrast = contrast_of(audit->run, slot->cell);
    return contrast.revisions || contrast.builds || contrast.placements ||
           contrast.search_variable || (contract->lockstep && contrast.prepares) ||
           (contrast.variables && contract->sides[0].build && contract->sides[1].build) ||
           (cell_of(audit, slot)->setup && !contrast.commands && has_rival_setup(audit, slot)) ||
           copies_are_compared(audit->run, slot->cell);
}

/* One of a suite's benchmarks stands for all, since they are one program. */
static bool is_audited(struct audit *audit, const struct slot *slot, bool mark)
{
    const struct contract_cell *cell = cell_of(audit, slot);
    OWNED char *key = format_text("%zu", cell->listed_from);
    for (enum side side = 0; cell->listed_name && side < SIDE_COUNT; side++)
        if (suite_side_lacks(audit->run, &(struct slot){.cell = slot->cell, .side = side}) ||
            name_table_find(&audit->audited, key, strlen(key)) != NAME_NOT_FOUND)
            return false;
    if (mark && cell->listed_name)
        (void)name_table_intern(&audit->audited, key);
    /* With nothing to hold it against, a lone command has nothing to hide. */
    return audit->run->contract->rule->compares ||
           (cell->setup && audit->run->contract->cells.count > 1);
}

void audit_before_setup(struct audit *audit, const struct slot *slot)
{
    if (cell_of(audit, slot)->setup)
        VECTOR_EACH (file, &audit->held)
            file_state_update(&file->state, file->path);
}

/* Whether the footprint's trial used the file as it found it, and did not make it anew. */
static bool relies_on(const struct footprint *footprint, const char *path,
                      const struct file_state *before)
{
    const struct used_file *file = footprint_find(footprint, path);
    return file && file->is_seen && !file->is_written &&
           file_state_is_same_file(&file->state, before);
}

static char *name_slot(const struct audit *audit, const struct slot *slot)
{
    const struct contract *contract = audit->run->contract;
    if (!contract->rule->compares)
        return format_text("\"%s\"", cell_of(audit, slot)->id);
    return contract->cells.count > 1
               ? format_text("the %s of %s", side_names[slot->side], cell_of(audit, slot)->id)
               : format_text("the %s", side_names[slot->side]);
}

/* A rehearsal has the last word, since the holder may only write the file, or make it anew. */
static enum step check_held(struct audit *audit, const struct slot *slot, struct held_file *file,
                            struct error *error)
{
    struct file_state before = file->state;
    OWNED char *target = file->spelt ? realpath(file->spelt, NULL) : NULL;
    if (target)
        replace_text(&file->path, target);
    file_state_update(&file->state, file->path);
    if (!before.inode || !file->state.inode ||
        text_equals(before.digest.hex, file->state.digest.hex) ||
        !setups_differ(audit, &file->holder, slot, file->is_code))
        return STEP_DONE;
    SCOPED(footprint) used = {0};
    enum step step = rehearse(audit->run, audit->lane, &file->holder, &used, error);
    if (step != STEP_DONE ||
        (used.is_observed ? !relies_on(&used, file->path, &file->state)
                          : !file->is_code || cell_of(audit, &file->holder)->prepare))
        return step;
    OWNED char *holder = name_slot(audit, &file->holder);
    OWNED char *writer = name_slot(audit, slot);
    OWNED char *fault = format_text(
        "%s would %s %s as the setup of %s left it, since the last setup wins; give each a file of "
        "its own, or put it in place before each trial with `prepare`",
        holder, file->is_code ? "run" : "read", file->path, writer);
    return refuse(audit, fault, error);
}

static void hold(struct audit *audit, const struct slot *slot, const struct footprint *footprint)
{
    VECTOR_EACH (file, &footprint->files)
        if (!file->is_written && file->state.inode && !is_directory(file->path) &&
            !path_is_systems(file->path) &&
            name_table_intern(&audit->held_paths, file->path) == audit->held.count)
            *vector_push(&audit->held) = (struct held_file){
                copy_text(file->path), file->spelt ? copy_text(file->spelt) : NULL, *slot,
                file->state, file->role != FILE_DATA};
}

enum step audit_after_setup(struct audit *audit, const struct slot *slot, bool *warmed_up,
                            struct error *error)
{
    enum step step = STEP_DONE;
    for (size_t i = 0; cell_of(audit, slot)->setup && i < audit->held.count && step == STEP_DONE;
         i++)
        step = check_held(audit, slot, &audit->held.items[i], error);
    if (step != STEP_DONE || !is_audited(audit, slot, false))
        return step;
    struct footprint *footprint = &audit->footprints[slot->side];
    contrast_name_files(audit->run, slot, footprint);
    OWNED char *input = prepared_input_path(audit->run, cell_of(audit, slot));
    if (input)
        (void)footprint_add(footprint, input, false);
    if (needs_rehearsal(audit, slot)) {
        progress_trial_starts(audit->progress, slot);
        step = rehearse(audit->run, audit->lane, slot, footprint, error);
    } else {
        footprint_settle(footprint);
    }
    *warmed_up = footprint->is_observed;
    if (step == STEP_DONE &&
        !sources_add_used(audit->run, audit->journal, footprint, &audit->held_paths, error))
        return STEP_ERROR;
    hold(audit, slot, footprint);
    return step == STEP_DONE && slot->side == SIDE_CANDIDATE
               ? endings_check(audit->run, slot->cell, audit->footprints, audit->record, error)
               : step;
}

static void show(struct audit *audit, size_t cell)
{
    bool is_shown = !audit->run->request->built_in[SIDE_CANDIDATE] &&
                    audit->footprints[SIDE_REFERENCE].is_observed &&
                    audit->shown++ < MOST_SHOWN_CELLS;
    for (enum side side = 0; is_shown && side < SIDE_COUNT; side++) {
        SCOPED(buffer) files = {0};
        footprint_describe(&audit->footprints[side], audit->run->sides[side].folder, &files);
        OWNED char *name = name_slot(audit, &(struct slot){.cell = cell, .side = side});
        OWNED char *key =
            format_text("ran.%s.%s", side_names[side], audit->run->contract->cells.items[cell].id);
        if (!files.length)
            continue;
        progress_say(audit->progress, "T%s runs %s", name + 1, files.data);
        text_pairs_set(&audit->record->settings, key, files.data);
    }
}

static enum step tell(struct audit *audit, size_t index, const struct sameness *found,
                      struct error *error)
{
    const struct contract *contract = audit->run->contract;
    const struct contract_cell *cell = &contract->cells.items[index];
    const char *finding = found->fault ? found->fault : found->doubt ? found->doubt : found->remark;
    const struct contract_cell *written =
        cell->listed_name ? &audit->run->request->contract->cells.items[cell->listed_from] : cell;
    if (!finding)
        return STEP_DONE;
    bool names_cell = audit->run->request->contract->cells.count > 1;
    OWNED char *text = !names_cell     ? copy_text(finding)
                       : found->remark ? format_text("%s in %s", finding, written->id)
                                       : format_text("%s: %s", written->id, finding);
    if (found->fault && contract_cell_is_gated(cell))
        return refuse(audit, text, error);
    OWNED char *key = format_text(REMARK_SETTING "%s", written->id);
    if (found->remark)
        text_pairs_set(&audit->record->settings, key, text);
    else
        record_warn(audit->record, "%s", text);
    return STEP_DONE;
}

/* In lockstep both sides are prepared before either starts, so they can't each find their own
   version of one file. */
static char *find_collision(const struct audit *audit, size_t cell)
{
    const struct footprint *other = &audit->footprints[SIDE_CANDIDATE];
    if (!audit->run->contract->lockstep || !audit->run->contract->cells.items[cell].prepare)
        return NULL;
    /* One text may still give each side its own program, but data that differs may just be random.
     */
    bool texts_differ = contrast_of(audit->run, cell).prepares;
    VECTOR_EACH (file, &audit->footprints[SIDE_REFERENCE].files) {
        OWNED char *target = file->spelt ? realpath(file->spelt, NULL) : NULL;
        const struct used_file *twin = footprint_find(other, target ? target : file->path);
        if (twin && twin->is_seen && file->is_seen && !twin->is_written && !file->is_written &&
            (texts_differ || file->role != FILE_DATA) &&
            !text_equals(twin->state.digest.hex, file->state.digest.hex) &&
            !is_directory(file->path) && !text_starts_with(file->path, audit->lane->trial_files) &&
            !pattern_find(PATTERN("\\A/(?:proc|sys)/"), SPAN_OF(file->path), NULL))
            return format_text(
                "in lockstep both sides would use %s as the later `prepare` left it; "
                "give each a file of its own, as in $TARE_TMP, or run plain pairs",
                twin->path);
    }
    return NULL;
}

enum step audit_cell(struct audit *audit, size_t cell, struct error *error)
{
    struct footprint *footprints = audit->footprints;
    struct sameness found = {0};
    enum step step = STEP_DONE;
    bool is_whole = footprints[SIDE_REFERENCE].is_settled && footprints[SIDE_CANDIDATE].is_settled;
    if (is_whole && is_audited(audit, &(struct slot){.cell = cell}, true)) {
        show(audit, cell);
        if (!(found.fault = find_collision(audit, cell)) &&
            !(found.fault = copies_find_shared(audit->run, cell, footprints)))
            step = sameness_find(audit->run, audit->lane, &audit->origins, cell, footprints, &found,
                                 error);
    }
    if (step == STEP_DONE)
        step = tell(audit, cell, &found, error);
    free(found.fault);
    free(found.doubt);
    free(found.remark);
    footprint_free(&footprints[SIDE_REFERENCE]);
    footprint_free(&footprints[SIDE_CANDIDATE]);
    return step;
}

void audit_free(struct audit *audit)
{
    footprint_free(&audit->footprints[SIDE_REFERENCE]);
    footprint_free(&audit->footprints[SIDE_CANDIDATE]);
    VECTOR_EACH (file, &audit->held) {
        free(file->path);
        free(file->spelt);
    }
    vector_free(&audit->held);
    name_table_free(&audit->held_paths);
    name_table_free(&audit->audited);
    origins_free(&audit->origins);
}
