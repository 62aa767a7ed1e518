/* A saved snapshot, and the exporter's totals file, whose lines hold snapshots. */
#include "serve/collect/accounts.h"
#include "use_snapshot.h"

static void read_totals(const char *text, size_t length)
{
    SCOPED(accounts) accounts = {0};
    struct error error = {""};
    if (explained(accounts_parse(&accounts, text, length, "input", &error), &error)) {
        struct buffer saved = {0};
        accounts_write(&accounts, &saved);
        SCOPED(accounts) copy = {0};
        REQUIRE(accounts_parse(&copy, saved.data, saved.length, "copy", &error), error.message);
        require_printable(&saved);
        write_snapshot_every_way(&accounts.totals.programs);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(snapshot) snapshot = {0};
    struct error error = {""};
    if (explained(snapshot_parse_json((const char *)data, size, "input", &snapshot, &error),
                  &error))
        use_snapshot(&snapshot);
    else
        read_totals((const char *)data, size);
    return 0;
}
