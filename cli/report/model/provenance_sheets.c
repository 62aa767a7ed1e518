/* What was measured, where and how, as tables. */
#include "report/model/provenance_sheets.h"

#include <inttypes.h>

#include "provenance/stamp.h"
#include "report/model/phrases.h"

int revision_width(const char *revision)
{
    size_t length = strlen(revision);
    return length >= 32 && strspn(revision, "0123456789abcdef") == length ? 8 : (int)length;
}

char *describe_subject(const struct subject *subject)
{
    bool labelled = subject->label && text_find(side_names, subject->label) == NAME_NOT_FOUND;
    const char *name = labelled ? subject->label : subject->command;
    if (!subject->revision || text_equals(subject->revision, name))
        return copy_text(name);
    return format_text("%s%s%.*s%s%s", name ? name : "", name ? " (" : "",
                       revision_width(subject->revision), subject->revision,
                       subject->dirty ? ", modified" : "", name ? ")" : "");
}

static void append_part(struct buffer *text, const char *part)
{
    if (part)
        buffer_printf(text, "%s%s", text->length ? ", " : "", part);
}

char *describe_host(const struct host *host)
{
    struct buffer text = {0};
    append_part(&text, host->box);
    append_part(&text, host->cpu_model);
    if (host->logical_cpus)
        append_part(
            &text,
            phrase("%" PRIu64 " CPU%s", host->logical_cpus, plural(host->logical_cpus)).text);
    if (host->memory_bytes)
        append_part(&text, format_quantity((double)host->memory_bytes, UNIT_BYTES).text);
    append_part(&text, host->os);
    append_part(&text, host->architecture);
    append_part(&text, host->kernel);
    return buffer_take(&text);
}

struct sheet subjects_sheet(const struct record *record)
{
    const struct subject *a = &record->provenance.subjects[SIDE_REFERENCE];
    const struct subject *b = &record->provenance.subjects[SIDE_CANDIDATE];
    const char *const rows[][3] = {
        {"label", a->label, b->label},
        {"revision", a->revision, b->revision},
        {"working tree", a->dirty ? "modified" : NULL, b->dirty ? "modified" : NULL},
        {"branch", a->branch, b->branch},
        {"command", a->command, b->command},
        {"executable", a->executable, b->executable},
        {"its SHA-256", a->executable_sha256, b->executable_sha256},
        {"image", a->image, b->image},
        {"its digest", a->image_digest, b->image_digest},
    };
    struct sheet sheet = {.alignment = "lll"};
    sheet_add_all(&sheet, "side", "reference",
                  record_has_side(record, SIDE_REFERENCE) ? "candidate" : "measured");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i][1] || rows[i][2])
            sheet_add_list(&sheet, rows[i], COUNT_OF(rows[i]));
    return sheet;
}

static void add_fact(struct sheet *sheet, const char *name, const char *value)
{
    if (value && *value)
        sheet_add_all(sheet, name, value);
}

struct sheet circumstances_sheet(const struct record *record)
{
    const struct provenance *provenance = &record->provenance;
    struct sheet sheet = {.alignment = "ll"};
    sheet_add_all(&sheet, "fact", "value");
    add_fact(&sheet, "started", provenance->started_at);
    add_fact(&sheet, "measured by", provenance->tool);
    sheet_add(&sheet, "trials");
    sheet_printf(&sheet, "%zu, %s%s%s", record->trials.count,
                 record->design == DESIGN_BLOCKS ? "in " : "", design_names[record->design],
                 record->incomplete ? ", cut short" : "");
    if (record->has_seed)
        add_fact(&sheet, "seed", phrase("%" PRIu64, record->seed).text);
    add_fact(&sheet, "contract", record->contract.name);
    add_fact(&sheet, "contract SHA-256", record->contract.sha256);
    VECTOR_EACH (host, &provenance->hosts) {
        OWNED char *text = describe_host(host);
        size_t number = (size_t)(host - provenance->hosts.items) + 1;
        add_fact(&sheet, provenance->hosts.count > 1 ? phrase("host %zu", number).text : "host",
                 text);
    }
    const char *why = provenance_why_smoke(provenance);
    OWNED char *stamp =
        text_equals(provenance->stamp, "smoke")
            ? format_text("smoke: good for a verdict, but not for quoting as absolute figures%s",
                          why ? "; for that, name the machine and input with --box and --corpus"
                              : "")
            : copy_text(provenance->stamp);
    add_fact(&sheet, "stamp", stamp);
    add_fact(&sheet, "profile", provenance->profile);
    add_fact(&sheet, "mode", provenance->mode);
    add_fact(&sheet, "corpus", provenance->corpus.name);
    add_fact(&sheet, "corpus SHA-256", provenance->corpus.sha256);
    add_fact(&sheet, "client image", provenance->client_image);
    add_fact(&sheet, "client image digest", provenance->client_image_digest);
    VECTOR_EACH (setting, &record->settings)
        add_fact(&sheet, text_starts_with(setting->key, REMARK_SETTING) ? "remark" : setting->key,
                 setting->value);
    return sheet;
}

struct sheet absences_sheet(const struct record *record)
{
    struct sheet sheet = {.alignment = "ll"};
    sheet_add_all(&sheet, "metric", "why it is absent");
    VECTOR_EACH (metric, &record->metrics)
        add_fact(&sheet, metric->name, metric->absent);
    return sheet;
}
