/* The bytes of a segment file, through the reader and every writer of snapshots. */
#include "snapshot/reader.h"
#include "use_snapshot.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned char *aligned = allocate(size, 1);
    memcpy(aligned, data, size);
    struct segment_view view = {.bytes = aligned, .end = size, .size = size, .of_file = true};
    struct snapshot_process process = {0};
    struct segment_reader reader = {.view = &view, .process = &process};
    enum read_result result = reader_read_all(&reader);
    REQUIRE(result != READ_OUT_OF_MEMORY, "a small segment asked for too much");
    reader_free(&reader);
    /* A snapshot must keep no pointer into its segment. */
    free(aligned);
    SCOPED(snapshot) snapshot = {0};
    if (result == READ_DONE && snapshot_append(&snapshot, &process))
        use_snapshot(&snapshot);
    process_free(&process);
    return 0;
}
