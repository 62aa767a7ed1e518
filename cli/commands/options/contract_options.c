/* Where a contract comes from. */
#include "commands/options/contract_options.h"

#include <libgen.h>

#include "formats/input.h"
#include "formats/krabka/krabka.h"
#include "util/file.h"

bool contract_is_piped(const char *path)
{
    return text_starts_with(path, "/dev/fd/") || IS_ONE_OF(path, "/dev/stdin", "-");
}

bool contract_read_file(const char *path, struct contract *contract, struct error *error)
{
    SCOPED(buffer) bytes = {0};
    const char *name = file_display_name(path);
    if (!file_read(path, MOST_CONTRACT_BYTES, &bytes, error) ||
        !contract_parse_any(buffer_text(&bytes), bytes.length, name, contract, error))
        return false;
    contract_name_after(contract, contract_is_piped(path) ? "gate" : path);
    return (!contract_is_krabkas(contract) ||
            fail(error,
                 "%s is krabka's contract, which names no commands: tare judge takes it, "
                 "and tare gate --example shows one that can be run",
                 name)) &&
           contract_check_runnable(contract, name, error);
}

char *contract_folder(const char *path)
{
    OWNED char *copy = copy_text(contract_is_piped(path) ? "." : path);
    return realpath(dirname(copy), NULL);
}

#define FIELD(field) offsetof(struct suite_options, field)
const struct flag suite_flags[] = {
    {"suite", "NAME", FLAG_TEXT, FIELD(suite),
     .help = "gate a google-benchmark, go or criterion binary"},
    {"parse", NULL, FLAG_SWITCH, FIELD(parse),
     .help = "judge the benchmark results that they print"},
    {"from", "FORMAT", FLAG_TEXT, FIELD(from), .help = "the same, naming the results' format",
     .rare = true},
    {"by", "COLUMNS", FLAG_TEXT, FIELD(by), .help = BY_HELP, .rare = true},
    {"cells-from", "CMD", FLAG_TEXT, FIELD(cells_from),
     .help = "list benchmarks, to run each alone as $TARE_CELL", .rare = true},
    {0},
};

void suite_options_apply(const struct suite_options *options, struct contract_cell *cell)
{
    cell->cells_from = copy_text(options->cells_from);
    cell->suite = copy_text(options->suite);
    cell->parse = input_format_with_columns(options->from, options->by);
    if (!cell->parse && (options->parse || options->suite))
        cell->parse = copy_text("auto");
}
