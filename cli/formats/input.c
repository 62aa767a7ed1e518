/* Opens whatever a user names as a record or a contract. */
#include "formats/input.h"

#include "record/record_json.h"
#include "support/file.h"

bool input_read_record(const char *path, const char *format, struct record *record,
                       struct error *error)
{
    if (format && !text_equals(format, "tare"))
        return fail(error, "unknown format \"%s\"", format);
    struct buffer text = {0};
    bool ok = file_read_text(path, MOST_FILE_BYTES, &text, error) &&
              record_parse(buffer_text(&text), text.length, file_display_name(path), record, error);
    buffer_free(&text);
    return ok;
}

bool input_parse_contract(const char *bytes, size_t length, const char *name,
                          struct contract *contract, struct error *error)
{
    return contract_parse(bytes, length, name, contract, error);
}
