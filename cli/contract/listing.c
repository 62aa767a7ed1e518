/* Expands a contract by the benchmarks that a run listed. */
#include "contract/listing.h"

bool contract_lists_cells(const struct contract *contract)
{
    VECTOR_EACH (cell, &contract->cells)
        if (contract_cell_lists(cell))
            return true;
    return false;
}

static const struct text_list *find_names(const struct record *record, const char *cell)
{
    VECTOR_EACH (listing, &record->listings)
        if (text_equals(listing->cell, cell) && listing->names.count)
            return &listing->names;
    return NULL;
}

struct contract *contract_with_listed_cells(const struct contract *contract,
                                            const struct record *record)
{
    struct contract *listed = allocate(1, sizeof *listed);
    *listed = *contract;
    listed->cells = (__typeof__(listed->cells)){0};
    VECTOR_EACH (cell, &contract->cells) {
        const struct text_list *names =
            contract_cell_lists(cell) ? find_names(record, cell->id) : NULL;
        /* A cell that was never listed stays, so that its trials are missed. */
        if (!names) {
            *vector_push(&listed->cells) = *cell;
            continue;
        }
        VECTOR_EACH (name, names) {
            struct contract_cell *own = vector_push(&listed->cells);
            *own = *cell;
            own->listed_name = copy_text(*name);
            own->listed_from = (size_t)(cell - contract->cells.items);
            own->id = contract->cells.count == 1 ? copy_text(*name)
                                                 : format_text("%s/%s", cell->id, *name);
        }
    }
    return listed;
}

void listed_contract_free(struct contract *listed)
{
    if (!listed)
        return;
    VECTOR_EACH (cell, &listed->cells) {
        if (cell->listed_name)
            free(cell->id);
        free((void *)cell->listed_name);
    }
    vector_free(&listed->cells);
    free(listed);
}
