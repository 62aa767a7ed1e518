/* A run directory or criterion's folder. Form feeds part the input into files, and the first byte
   of each chooses its place from the table. */
#include <libgen.h>

#include "formats/input.h"
#include "os/remove.h"
#include "process/job.h"
#include "use_verdict.h"
#include "util/file.h"

#define REFERENCE "trials/round-1/reference/one/"
#define CANDIDATE "trials/round-1/candidate/one/"

/* From 'a' on. */
static const char *const places[] = {
    "contract.json",
    "contract.sha256",
    "provenance.env",
    "host.env",
    "start.json",
    REFERENCE "order",
    REFERENCE "workload.json",
    REFERENCE "resources-before.txt",
    REFERENCE "resources-after.txt",
    REFERENCE "trial.json",
    CANDIDATE "order",
    CANDIDATE "workload.json",
    CANDIDATE "workload.log",
    CANDIDATE "trial.json",
    "sort/new/benchmark.json",
    "sort/new/sample.json",
    "sort/new/estimates.json",
};

/* Not by file_write, whose sync would take most of the time. */
static void save(const char *folder, const char *place, const uint8_t *bytes, size_t length)
{
    struct error error = {""};
    OWNED char *path = format_text("%s/%s", folder, place);
    OWNED char *parent = copy_text(path);
    REQUIRE(directory_make(dirname(parent), &error), error.message);
    FILE *file = fopen(path, "we");
    REQUIRE(file && fwrite(bytes, 1, length, file) == length && fclose(file) == 0, path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    OWNED char *folder = format_text("%s/tare-fuzz-XXXXXX", temporary_folder());
    REQUIRE(mkdtemp(folder), folder);
    for (size_t start = 0, end; start < size; start = end + 1) {
        const uint8_t *feed = memchr(data + start, '\f', size - start);
        end = feed ? (size_t)(feed - data) : size;
        size_t place = (size_t)data[start] - 'a';
        if (place < COUNT_OF(places))
            save(folder, places[place], data + start + 1, end - start - 1);
    }
    SCOPED(record) record = {0};
    struct error error = {""};
    bool ok = explained(input_read_record(folder, NULL, &record, &error), &error);
    directory_remove(folder);
    if (ok && record.contract.bytes.data)
        use_own_verdict(&record);
    return 0;
}
