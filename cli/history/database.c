/* The history's SQLite file. It keeps the default rollback journal: the history is then one
   file that can be copied, and a writer that was killed is undone by whoever comes next. */
#include "history/database.h"

#include <libgen.h>
#include <math.h>

#include "util/file.h"

enum { APPLICATION_ID = 0x74617265 /* "tare" */, PATIENCE_MS = 10 * 60 * 1000 };

/* `records` is the source of truth. The other tables are worked out from it, so that reading a
   trend parses no JSON. */
static const char schema[] =
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,"
    " time INTEGER NOT NULL, revision TEXT, branch TEXT, machine TEXT NOT NULL,"
    " baseline TEXT, name TEXT, verdict TEXT, trials INTEGER NOT NULL);"
    "CREATE TABLE records (run INTEGER PRIMARY KEY REFERENCES runs, json TEXT NOT NULL);"
    "CREATE TABLE series (id INTEGER PRIMARY KEY, machine TEXT NOT NULL, branch TEXT NOT NULL,"
    " cell TEXT NOT NULL, metric TEXT NOT NULL, unit TEXT NOT NULL, better TEXT NOT NULL,"
    " UNIQUE (machine, branch, cell, metric, unit));"
    "CREATE TABLE points (series INTEGER NOT NULL REFERENCES series,"
    " run INTEGER NOT NULL REFERENCES runs, value REAL NOT NULL, ratio REAL, ratio_error REAL,"
    " PRIMARY KEY (series, run)) WITHOUT ROWID;";

static bool fail_sqlite(const struct database *database, struct error *error)
{
    int code = sqlite3_errcode(database->handle);
    int cause = sqlite3_system_errno(database->handle);
    if (code == SQLITE_NOTADB)
        return fail(error, "%s is not a tare history", database->path);
    if (code == SQLITE_CORRUPT)
        return fail(error, "%s is damaged; rebuild it by adding its records to a new --db",
                    database->path);
    bool from_system = cause && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR);
    return fail(error, "%s: %s%s%s", database->path, sqlite3_errmsg(database->handle),
                from_system ? ": " : "", from_system ? strerror(cause) : "");
}

static bool execute(struct database *database, const char *sql, struct error *error)
{
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(database, error);
}

static bool check_schema(struct database *database, enum access mode, struct error *error)
{
    int64_t application = 0;
    int64_t version = 0;
    int64_t tables = 0;
    if (!database_do(database, &application, error, "PRAGMA application_id", "") ||
        !database_do(database, &version, error, "PRAGMA user_version", "") ||
        !database_do(database, &tables, error, "SELECT count(*) FROM sqlite_schema", ""))
        return false;
    if (!application && !version && !tables) {
        database->is_empty = mode == ACCESS_READ;
        OWNED char *marks = format_text("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                        APPLICATION_ID, HISTORY_SCHEMA_VERSION);
        return database->is_empty ||
               (execute(database, schema, error) && execute(database, marks, error));
    }
    if (application != APPLICATION_ID || version < 1)
        return fail(error, "%s is a database, but not a tare history", database->path);
    return version <= HISTORY_SCHEMA_VERSION ||
           fail(error,
                "%s has schema version %lld, newer than this tare's %d; upgrade tare to use it",
                database->path, (long long)version, HISTORY_SCHEMA_VERSION);
}

bool database_open(struct database *database, const char *path, enum access mode,
                   struct error *error)
{
    *database = (struct database){.path = path};
    bool writes = mode == ACCESS_WRITE;
    if (!*path || is_directory(path))
        return fail(error, "--db needs a file, and \"%s\" is none", path);
    if (!writes && access(path, F_OK) != 0)
        return fail(error, "there is no history at %s; start one with tare history add", path);
    OWNED char *copy = copy_text(path);
    if (writes && !directory_make(dirname(copy), error))
        return false;
    /* SQLite gives ":memory:" and "file:..." meanings of their own. A reader asks for write
       access too, to undo what a killed writer left; SQLite does without if it must. */
    OWNED char *file = format_text("%s%s", path[0] == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(
        file, &database->handle,
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (writes ? SQLITE_OPEN_CREATE : 0), NULL);
    if (status != SQLITE_OK)
        return fail_sqlite(database, error);
    sqlite3_busy_timeout(database->handle, PATIENCE_MS);
    return execute(database, "PRAGMA trusted_schema = OFF; PRAGMA cache_size = -65536", error) &&
           execute(database, writes ? "BEGIN IMMEDIATE" : "BEGIN", error) &&
           check_schema(database, mode, error);
}

void database_close(struct database *database)
{
    VECTOR_EACH (statement, &database->statements)
        sqlite3_finalize(*statement);
    vector_free(&database->statements);
    name_table_free(&database->statement_texts);
    sqlite3_close(database->handle);
    database->handle = NULL;
}

sqlite3_stmt *database_query(struct database *database, struct error *error, const char *sql,
                             const char *parameters, ...)
{
    size_t index = name_table_intern(&database->statement_texts, sql);
    sqlite3_stmt **kept = index == database->statements.count ? vector_push(&database->statements)
                                                              : &database->statements.items[index];
    int status =
        *kept ? sqlite3_reset(*kept) : sqlite3_prepare_v2(database->handle, sql, -1, kept, NULL);
    va_list arguments;
    va_start(arguments, parameters);
    for (int i = 0; status == SQLITE_OK && parameters[i]; i++) {
        if (parameters[i] == 't')
            status = sqlite3_bind_text(*kept, i + 1, va_arg(arguments, const char *), -1, NULL);
        else if (parameters[i] == 'i')
            status = sqlite3_bind_int64(*kept, i + 1, va_arg(arguments, int64_t));
        else
            status = sqlite3_bind_double(*kept, i + 1, va_arg(arguments, double));
    }
    va_end(arguments);
    return status == SQLITE_OK || fail_sqlite(database, error) ? *kept : NULL;
}

bool database_step(struct database *database, sqlite3_stmt *statement, bool *ok,
                   struct error *error)
{
    int status = statement && *ok ? sqlite3_step(statement) : SQLITE_OK;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        *ok = status != SQLITE_OK && fail_sqlite(database, error);
    return status == SQLITE_ROW;
}

bool database_run(struct database *database, sqlite3_stmt *statement, int64_t *integer,
                  struct error *error)
{
    bool ok = true;
    while (database_step(database, statement, &ok, error))
        if (integer)
            *integer = sqlite3_column_int64(statement, 0);
    return ok;
}

const char *column_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

double column_real(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}
