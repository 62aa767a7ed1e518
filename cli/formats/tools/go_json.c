/* Reads `go test -json`, whose events carry the text of `go test -bench` in pieces. */
#include "formats/core/import.h"
#include "formats/core/lines.h"
#include "formats/tools/tools.h"

static bool detect(const struct input *input)
{
    /* Since Go 1.24, the events of a build come first, and name their package otherwise. */
    struct match event;
    return pattern_find(PATTERN("^[ \t]*+\\{(?=\").*?\"Action\": ?\".*+"), SPAN_OF(input->text),
                        &event) &&
           (span_has(event.groups[0], "\"Package\":") ||
            span_has(event.groups[0], "\"ImportPath\":"));
}

static bool read_events(const struct input *input, struct record *record, struct error *error)
{
    SCOPED(buffer) output = {0};
    struct lines lines = {input->text, 0};
    for (struct span line; lines_next(&lines, &line);) {
        if (!span_starts_with(line, "{\""))
            continue;
        OWNED_JSON struct json_object *event =
            json_parse(line.start, line.length, input->name, error);
        if (!event)
            return fail(error, "%s:%zu: the event is no JSON; is the file cut short?", input->name,
                        lines.number);
        /* What the compiler prints must not pass for a benchmark's configuration. */
        if (text_equals(import_text(event, "Action"), "build-output"))
            continue;
        const char *text = json_object_get_string(json_member(event, "Output"));
        buffer_append_text(&output, text ? text : "");
    }
    if (output.failed)
        out_of_memory();
    OWNED char *name = format_text("the output in %s", input->name);
    struct input gathered = {name, buffer_text(&output), .length = output.length};
    return go_format.read(&gathered, record, error);
}

const struct format go_json_format = {.name = "go-json", .detect = detect, .read = read_events};
