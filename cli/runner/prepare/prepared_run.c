/* What every command of a run has in common: its folder, its variables, and being shown. */
#include "runner/prepare/prepared_run.h"

#include "contract/listing.h"
#include "util/file.h"

struct setting prepared_setting(const struct prepared_run *run, const struct contract_cell *cell,
                                enum side side)
{
    struct setting setting = {.folder = run->sides[side].folder,
                              .echo_output = run->request->echo_output,
                              .echo_errors = run->request->echo_errors,
                              .hook_seconds = run->contract->hook_timeout_seconds};
    text_pairs_set_all(&setting.environment, &run->contract->sides[side].env);
    if (cell) {
        text_pairs_set_all(&setting.environment, &cell->env);
        text_pairs_set(&setting.environment, "TARE_CELL",
                       cell->listed_name ? cell->listed_name : cell->id);
    }
    text_pairs_set(&setting.environment, "TARE_SIDE", side_names[side]);
    return setting;
}

char *prepared_input_path(const struct prepared_run *run, const struct contract_cell *cell)
{
    const char *folder = run->sides[SIDE_REFERENCE].folder;
    return run->request->takes_references_inputs && cell->input && *cell->input != '/' &&
                   file_exists_in(folder, cell->input)
               ? format_text("%s/%s", folder, cell->input)
               : request_input_path(run->request, cell);
}

void prepared_run_free(struct prepared_run *run, bool keep_worktrees)
{
    git_release_worktrees(&run->worktrees, keep_worktrees);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(run->sides[side].folder);
        free(run->sides[side].borrowed);
        name_table_free(&run->sides[side].listed);
        text_pairs_free(&run->sides[side].filters);
    }
    listed_contract_free(run->listed_contract);
    free(run->heap_library);
}
