/* A file of results in any format: detection, each reader, and every writer. */
#include "formats/input.h"
#include "formats/table.h"
#include "fuzz.h"
#include "record/record_json.h"

static void require_own_format_is_lossless(const struct record *record)
{
    struct buffer json = {0};
    record_to_json(record, &json);
    SCOPED(record) copy = {0};
    struct error error = {""};
    REQUIRE(record_parse(json.data, json.length, "copy", &copy, &error), error.message);
    struct buffer again = {0};
    record_to_json(&copy, &again);
    require_same(&json, &again);
    require_printable(&json);
}

static void use_record(const struct record *record)
{
    require_own_format_is_lossless(record);
    for (const struct format *const *format = formats; *format; format++) {
        SCOPED(buffer) out = {0};
        struct error error = {""};
        if ((*format)->write && explained((*format)->write(record, &out, &error), &error) &&
            (*format)->is_json)
            require_json(&out);
    }
}

static bool read_as(const char *format, const uint8_t *data, size_t size)
{
    SCOPED(record) record = {0};
    struct error error = {""};
    bool ok = explained(
        input_parse_record((const char *)data, size, "input", format, &record, &error), &error);
    if (ok)
        use_record(&record);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* --from gives a reader what detection would have kept from it. */
    size_t count = 1;
    while (formats[count])
        count++;
    if (!read_as(NULL, data, size))
        read_as(formats[size % count]->name, data, size);
    return 0;
}
