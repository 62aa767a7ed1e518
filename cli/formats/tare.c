/* tare's own record, as a row of the table of formats. */
#include "formats/core/format.h"
#include "record/record_json.h"
#include "rundir/run_directory.h"

/* Its other documents are claimed too, so that the message names what they are. */
static bool detect(const struct input *input)
{
    const char *format = json_object_get_string(json_member(input->document, "format"));
    return format
               ? text_starts_with(format, "tare-")
               : json_member(input->document, "design") && json_member(input->document, "trials");
}

static bool read_record(const struct input *input, struct record *record, struct error *error)
{
    return record_from_json(input->document, record, error);
}

static bool write_record(const struct record *record, struct buffer *out, struct error *error)
{
    (void)error;
    record_to_json(record, out);
    return true;
}

const struct format tare_format = {
    .name = "tare",
    .is_json = true,
    .detect_folder = is_run_directory,
    .read_folder = run_directory_read,
    .read_without_tree = record_parse_by_trial,
    .detect = detect,
    .read = read_record,
    .write = write_record,
};
