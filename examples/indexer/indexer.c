/* A small search engine, instrumented with libtare: it reads this machine's C headers,
   builds a SQLite full-text index of them, and queries it. Each of the three is a stage.

   --batch sets how many documents go into a transaction. Lowering it to 1 is the kind of
   change that looks harmless in review: each commit then writes an index segment of its
   own, which later commits have to merge. */
#include <fts.h>
#include <getopt.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tare/tare.h>

struct document {
    char *path;
    char *text;
};

struct corpus {
    struct document *documents;
    size_t count;
};

static _Noreturn void die(const char *what, const char *why)
{
    fprintf(stderr, "indexer: %s: %s\n", what, why);
    exit(1);
}

static void *checked(void *allocation)
{
    if (!allocation)
        die("allocating", "out of memory");
    return allocation;
}

static void check(sqlite3 *database, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE)
        die("SQLite", sqlite3_errmsg(database));
}

static void execute(sqlite3 *database, const char *sql)
{
    check(database, sqlite3_exec(database, sql, NULL, NULL, NULL));
}

static char *read_file(const char *path, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = checked(malloc(size + 1));
    text[fread(text, 1, size, file)] = '\0';
    fclose(file);
    return text;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Walks in the order of the names, so that every run reads the same files. */
static struct corpus read_headers(char *folder, size_t most)
{
    tare_timer reading = tare_timer_new("read_seconds", "Time to read one header");
    tare_histogram sizes = tare_histogram_new("document_bytes", "Size of each header");
    tare_stage stage = tare_stage_begin("read");
    tare_stage_watch(stage, reading);
    struct corpus corpus = {checked(calloc(most, sizeof(struct document))), 0};
    FTS *walk = checked(fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name));
    for (FTSENT *entry; corpus.count < most && (entry = fts_read(walk));) {
        const char *ending = strrchr(entry->fts_name, '.');
        if (entry->fts_info != FTS_F || !ending || strcmp(ending, ".h") != 0)
            continue;
        TARE_TIME_SCOPE(reading);
        size_t size = (size_t)entry->fts_statp->st_size;
        char *text = read_file(entry->fts_path, size);
        if (!text)
            continue;
        corpus.documents[corpus.count++] =
            (struct document){checked(strdup(entry->fts_path)), text};
        tare_histogram_record(sizes, size);
    }
    fts_close(walk);
    if (!corpus.count)
        die(folder, "no C headers there");
    tare_stage_end(stage, corpus.count);
    return corpus;
}

static void build_index(sqlite3 *database, const struct corpus *corpus, size_t batch)
{
    tare_timer inserting = tare_timer_new("insert_seconds", "Time to tokenise one document");
    tare_timer committing = tare_timer_new("commit_seconds", "Time to commit one transaction");
    tare_counter indexed = tare_counter_new("documents_total", "Documents indexed");
    tare_gauge pending = tare_gauge_new("pending_documents", "Documents awaiting a commit");

    tare_stage stage = tare_stage_begin("index");
    tare_stage_watch(stage, committing);
    execute(database, "CREATE VIRTUAL TABLE headers USING fts5(path UNINDEXED, body)");
    sqlite3_stmt *insert;
    check(database,
          sqlite3_prepare_v2(database, "INSERT INTO headers VALUES (?, ?)", -1, &insert, NULL));
    for (size_t first = 0; first < corpus->count; first += batch) {
        execute(database, "BEGIN");
        for (size_t i = first; i < first + batch && i < corpus->count; i++) {
            TARE_TIME_SCOPE(inserting);
            sqlite3_bind_text(insert, 1, corpus->documents[i].path, -1, SQLITE_STATIC);
            sqlite3_bind_text(insert, 2, corpus->documents[i].text, -1, SQLITE_STATIC);
            check(database, sqlite3_step(insert));
            sqlite3_reset(insert);
            tare_counter_add(indexed, 1);
            tare_gauge_add(pending, 1);
        }
        TARE_TIME_SCOPE(committing);
        execute(database, "COMMIT");
        tare_gauge_set(pending, 0);
    }
    sqlite3_finalize(insert);
    tare_stage_end(stage, corpus->count);
}

static const char *const queries[] = {
    "socket",          "mutex AND lock",  "\"free software\"", "errno NOT socket",
    "struct AND size", "pthread*",        "signal OR trap",    "NEAR(file open)",
    "ioctl",           "time* AND clock",
};
enum { QUERY_COUNT = sizeof queries / sizeof queries[0] };

/* Gives the number of hits among each query's ten best. */
static size_t run_queries(sqlite3 *database)
{
    tare_timer querying = tare_timer_new("query_seconds", "Time to answer one query");
    tare_counter found = tare_counter_new("hits_total", "Documents returned by queries");
    tare_stage stage = tare_stage_begin("query");
    tare_stage_watch(stage, querying);
    sqlite3_stmt *search;
    check(database,
          sqlite3_prepare_v2(database, "SELECT path FROM headers(?) ORDER BY rank LIMIT 10", -1,
                             &search, NULL));
    size_t hits = 0;
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        TARE_TIME_SCOPE(querying);
        sqlite3_bind_text(search, 1, queries[i], -1, SQLITE_STATIC);
        for (; sqlite3_step(search) == SQLITE_ROW; hits++)
            tare_counter_add(found, 1);
        check(database, sqlite3_reset(search));
    }
    sqlite3_finalize(search);
    tare_stage_end(stage, QUERY_COUNT);
    return hits;
}

static size_t positive(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1)
        die(text, "expected a number above 0");
    return (size_t)value;
}

static void index_and_query(char *folder, size_t files, size_t batch)
{
    struct corpus corpus = read_headers(folder, files);
    sqlite3 *database;
    int opened = sqlite3_open(":memory:", &database);
    check(database, opened);
    build_index(database, &corpus, batch);
    size_t hits = run_queries(database);
    printf("indexed %zu headers; %d queries gave %zu hits\n", corpus.count, QUERY_COUNT, hits);
    sqlite3_close(database);
    for (size_t i = 0; i < corpus.count; i++) {
        free(corpus.documents[i].path);
        free(corpus.documents[i].text);
    }
    free(corpus.documents);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"batch", required_argument, NULL, 'b'},
                                            {"files", required_argument, NULL, 'f'},
                                            {"loop", no_argument, NULL, 'l'},
                                            {0}};
    size_t batch = 500;
    size_t files = 500;
    bool loop = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'b')
            batch = positive(optarg);
        else if (option == 'f')
            files = positive(optarg);
        else if (option == 'l')
            loop = true;
        else
            die("usage", "indexer [--batch N] [--files N] [--loop] [FOLDER]");
    }
    do // NOLINT(bugprone-infinite-loop): --loop runs until it is stopped
        index_and_query(optind < argc ? argv[optind] : (char[]){"/usr/include"}, files, batch);
    while (loop);
    return 0;
}
