/* The history's SQLite file: opening it, its schema, and running statements. Values reach
   SQL as bound parameters alone. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "util/text.h"

enum { HISTORY_SCHEMA_VERSION = 1 };

/* For one thread. Statements are prepared once and kept, by their text. */
struct database {
    const char *path;
    sqlite3 *handle;
    bool is_empty; /* opened for reading, and has no schema yet */
    struct name_table statement_texts;
    VECTOR(sqlite3_stmt *) statements;
};

enum access { ACCESS_READ, ACCESS_WRITE };

/* Opens the file and begins one transaction, waiting for other processes. Writing makes the
   file and its folder. A newer schema, or another program's database, is refused untouched.
   Close the database even after a failure. */
bool database_open(struct database *database, const char *path, enum access mode,
                   struct error *error);
/* Undoes what was not committed. */
void database_close(struct database *database);

/* The statement, reset and with `parameters` bound; NULL on failure. Each letter stands for
   one argument: 't' a text or NULL, which must outlive the statement's use, 'i' an int64_t,
   and 'd' a double, with NaN for NULL. */
sqlite3_stmt *database_query(struct database *database, struct error *error, const char *sql,
                             const char *parameters, ...);

/* Moves to the next row. False at the end; and on a failure, or for a NULL statement, which
   also clear `*ok`. */
bool database_step(struct database *database, sqlite3_stmt *statement, bool *ok,
                   struct error *error);

/* Runs a statement, which may be NULL, to its end. `integer`, unless NULL, gets the first
   column of its last row, and stays as it is if there was none. */
bool database_run(struct database *database, sqlite3_stmt *statement, int64_t *integer,
                  struct error *error);

/* Both in one: takes the statement's text, its `parameters` and their values. */
#define database_do(database, integer, error, ...)                                                 \
    database_run(database, database_query(database, error, __VA_ARGS__), integer, error)

/* NULL for SQL's NULL; it holds until the next step. */
const char *column_text(sqlite3_stmt *statement, int column);
/* NaN for SQL's NULL. */
double column_real(sqlite3_stmt *statement, int column);
