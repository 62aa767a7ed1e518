/* A program's own ledger: its stages with their provenance, written without the tool. */
#ifndef TARE_LEDGER_H
#define TARE_LEDGER_H

#include <stdio.h>

#include <tare/base.h>

TARE_BEGIN_DECLARATIONS_

/* Zero what is not given. The texts are copied. */
typedef struct tare_provenance {
    const char *profile; /* the name of this size or kind of run, such as "1m" */
    const char *box;     /* a label for the machine */
    const char *corpus;  /* the path of the input, a file or a folder */
    const char *commit;  /* if NULL, git is asked, unless the program is set-user-ID */
    bool dirty;          /* goes with `commit` */
    /* Fail unless the ledger is stamped `measured`, which takes a box, and a corpus that
       exists and is not empty. Any other is stamped `smoke`. */
    bool require_measured;
    uint64_t reserved_[4];
} tare_provenance;

/* One thread at a time may use a ledger. Every call takes the NULL of a failure. */
typedef struct tare_ledger tare_ledger;

/* Call it before the work: it reads the whole corpus for its SHA-256, and then takes the start
   time. `provenance` may be NULL. Gives NULL on failure; see tare_last_error. */
TARE_API tare_ledger *tare_ledger_new(const tare_provenance *provenance);
TARE_API void tare_ledger_free(tare_ledger *ledger);

/* Write the process's stages as they stand, and flush the stream. The JSON is a record, which
   `tare report`, `judge` and `convert` read. False on failure. */
TARE_API bool tare_ledger_write_json(const tare_ledger *ledger, FILE *stream);
TARE_API bool tare_ledger_write_text(const tare_ledger *ledger, FILE *stream);

TARE_END_DECLARATIONS_

#endif
