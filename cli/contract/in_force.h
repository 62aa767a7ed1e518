/* Which of a contract's budgets are in force where, and which give way to others. */
#pragma once

#include "contract/contract.h"

/* Whether one budget in the place of another leaves a term of it unjudged. */
bool budget_drops_terms(const struct budget *winner, const struct budget *loser);

/* Adds a warning for each budget with a term that one of higher precedence drops. */
void contract_list_lost_budgets(const struct contract *contract, struct text_list *warnings);

/* The same for each that budget_doubt doubts by its name alone. */
void contract_list_doubts(const struct contract *contract, struct text_list *warnings);

/* The direction that the contract gives a budget, or unknown. A cell's own budget that says none
   keeps that of the contract's budget of the same name. */
enum direction contract_direction(const struct contract *contract, const struct budget *budget);

/* Makes a budget apply in every cell, beside those that do already. */
void contract_add_budget(struct contract *contract, const struct budget *given);

/* A table of the budgets in force and their directions, then the acceptances. */
void contract_write_budgets(const struct contract *contract, struct buffer *out);
