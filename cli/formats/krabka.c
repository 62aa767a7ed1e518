/* krabka's record, as a row of the table of formats. Its script leaves a run directory. */
#include "formats/krabka/krabka.h"
#include "rundir/run_directory.h"

static bool detect(const struct input *input)
{
    return json_member(input->document, "contract_sha256") &&
           json_member(input->document, "trials");
}

const struct format krabka_format = {
    .name = "krabka",
    .is_json = true,
    .detect = detect,
    .read = krabka_read_record,
    .read_folder = run_directory_read,
    .write = krabka_write_record,
};
