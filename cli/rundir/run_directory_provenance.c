/* Reads a run directory's provenance.env and host.env. */
#include "formats/krabka/krabka.h"
#include "record/env_file.h"
#include "rundir/run_directory.h"
#include "util/file.h"
#include "util/timestamp.h"

static bool fail_missing(const char *key, struct error *error)
{
    return fail(error, "the key \"%s\" is missing or empty", key);
}

static const char *require(const struct text_pairs *pairs, const char *key, struct error *error)
{
    const char *value = text_pairs_get(pairs, key);
    return (value && *value) || fail_missing(key, error) ? value : NULL;
}

static void store(const struct text_pair *pair, struct record *record)
{
    char **field = krabka_provenance_field(&record->provenance, pair->key);
    /* The key is required, so tare writes the side's name where it has no label. */
    bool is_filler =
        record->provenance.tool && text_find(side_names, pair->value) != NAME_NOT_FOUND;
    if (field && !*field && *pair->value && !is_filler)
        *field = copy_text(pair->value);
    if (!field && !text_equals(pair->key, "contract_sha256") &&
        !(text_equals(pair->key, "seed") && record->has_seed))
        text_pairs_set(&record->settings, pair->key, pair->value);
}

static bool read_provenance(const struct text_pairs *pairs, const struct contract *contract,
                            struct record *record, struct error *error)
{
    enum { MOST_SETTINGS = 10000 };
    if (pairs->count > MOST_SETTINGS)
        return fail(error, "more than the limit of %d keys", MOST_SETTINGS);
    VECTOR_EACH (pair, pairs)
        store(pair, record);
    const char *digest = require(pairs, "contract_sha256", error);
    if (!digest || !require(pairs, "reference_label", error) ||
        !require(pairs, "candidate_label", error) || !require(pairs, "started_at", error))
        return false;
    if (digest[strspn(digest, "0123456789abcdef")])
        return fail(error,
                    "contract_sha256 must be the digest alone, as sha256sum prints it, with "
                    "no quotes or comment, not %.100s",
                    digest);
    if (!text_equals(digest, contract->digest.hex) ||
        (record->contract.sha256 && !text_equals(digest, record->contract.sha256)))
        return fail(error,
                    "the contract was changed after the run began: its SHA-256 is %s, but the "
                    "run's contract_sha256 was %s",
                    contract->digest.hex,
                    record->contract.sha256 ? record->contract.sha256 : digest);
    SCOPED(text_list) lacking = {0};
    if (contract_is_krabkas(contract))
        krabka_list_lacking(&record->provenance, &lacking);
    unsigned mode;
    time_t started_at;
    return (!lacking.count || fail_missing(lacking.items[0], error)) &&
           (!record->provenance.mode ||
            text_choose(record->provenance.mode, krabka_modes, &mode, error) ||
            fail_within(error, "mode")) &&
           (timestamp_parse(record->provenance.started_at, &started_at, error) ||
            fail_within(error, "started_at"));
}

static bool read_count(const struct text_pairs *pairs, const char *key, uint64_t *count,
                       struct error *error)
{
    const char *text = require(pairs, key, error);
    return text && (parse_count(text, count, error) || fail_within(error, "%s", key));
}

static bool read_host(const struct text_pairs *pairs, struct record *record, struct error *error)
{
    SCOPED(host) host = {.cpu_model = copy_text(require(pairs, "cpu_model", error))};
    host.kernel = host.cpu_model ? copy_text(require(pairs, "kernel", error)) : NULL;
    bool ok =
        host.kernel && read_count(pairs, "logical_cpus", &host.logical_cpus, error) &&
        read_count(pairs, "memory_bytes", &host.memory_bytes, error) &&
        read_count(pairs, "disk_available_bytes", &host.disk_available_bytes, error) &&
        read_count(pairs, "clock_ticks_per_second", &host.clock_ticks_per_second, error) &&
        (host.clock_ticks_per_second || fail(error, "clock_ticks_per_second must be above 0"));
    if (ok && !record->provenance.hosts.count)
        host_copy(vector_push(&record->provenance.hosts), &host);
    return ok;
}

bool run_directory_read_provenance(const char *path, const struct contract *contract,
                                   struct record *record, struct error *error)
{
    static const char *const files[] = {"provenance.env", "host.env"};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(files); i++) {
        OWNED char *name = format_text("%s/%s", path, files[i]);
        SCOPED(buffer) text = {0};
        SCOPED(text_pairs) pairs = {0};
        ok = file_read(name, MOST_CONTRACT_BYTES, &text, error) &&
             env_parse(buffer_text(&text), text.length, name, &pairs, error) &&
             ((i == 0 ? read_provenance(&pairs, contract, record, error)
                      : read_host(&pairs, record, error)) ||
              fail_within(error, "%s", name));
    }
    return ok;
}
