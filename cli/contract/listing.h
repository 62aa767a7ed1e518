/* Cells that are found by listing a suite's benchmarks. The contract has one cell that says
   how to list them, and the record keeps the names that were found, so that both together
   say which trials are owed. */
#pragma once

#include "contract/contract.h"
#include "record/record.h"

static inline bool contract_cell_lists(const struct contract_cell *cell)
{
    return !cell->listed_name && (cell->cells_from || cell->suite);
}

bool contract_lists_cells(const struct contract *contract);

/* A contract with a cell for each listed name, called NAME if the contract has only the one
   cell and else CELL/NAME. It points into `contract`, and is freed by the call below. */
struct contract *contract_with_listed_cells(const struct contract *contract,
                                            const struct record *record);
void listed_contract_free(struct contract *listed);
