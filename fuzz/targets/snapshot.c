/* A saved snapshot, and the exporter's totals file, whose lines hold snapshots. */
#include "serve/ledger.h"
#include "use_snapshot.h"

static void read_totals(const char *text, size_t length)
{
    struct ledger ledger = {0};
    struct error error = {""};
    if (explained(ledger_parse(&ledger, text, length, "input", &error), &error)) {
        struct buffer saved = {0};
        ledger_write(&ledger, &saved);
        struct ledger copy = {0};
        REQUIRE(ledger_parse(&copy, saved.data, saved.length, "copy", &error), error.message);
        ledger_free(&copy);
        require_printable(&saved);
        write_snapshot_every_way(&ledger.totals.programs);
    }
    ledger_free(&ledger);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct snapshot snapshot = {0};
    struct error error = {""};
    if (explained(snapshot_parse_json((const char *)data, size, "input", &snapshot, &error),
                  &error))
        use_snapshot(&snapshot);
    else
        read_totals((const char *)data, size);
    snapshot_free(&snapshot);
    return 0;
}
