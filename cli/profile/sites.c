/* A process may still be writing its file, so nothing in a copy is taken on trust. */
#include "profile/sites.h"

#include <fcntl.h>
#include <unistd.h>

#include "probes/heap/heap_sites.h"
#include "util/file.h"

/* Only as much as is in use: the rest is a hole of many megabytes. */
static void read_used_part(const char *path, struct sites *sites)
{
    OWNED_FD int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t count;
    if (read(descriptor, &count, sizeof count) != sizeof count || !count || count > MOST_SITES)
        return;
    size_t size = offsetof(struct sites_file, sites) + count * sizeof(struct site);
    struct buffer *copy = vector_push(&sites->files);
    if (!buffer_reserve(copy, size))
        out_of_memory();
    if (pread(descriptor, copy->data, size, 0) == (ssize_t)size)
        copy->length = size;
}

void sites_collect(struct sites *sites, const char *folder)
{
    SCOPED(text_list) names = {0};
    struct error ignored;
    (void)directory_list(folder, &names, &ignored);
    VECTOR_EACH (name, &names) {
        if (!text_starts_with(*name, SITES_FILE_PREFIX))
            continue;
        OWNED char *path = format_text("%s/%s", folder, *name);
        read_used_part(path, sites);
        (void)unlink(path);
    }
}

static void fold_file(struct symbolizer *symbolizer, const struct buffer *copy,
                      struct profile *profiles, enum side side, size_t run)
{
    struct sites_heading *heading = (struct sites_heading *)copy->data;
    const struct module *modules[MOST_SITE_MODULES + 1] = {0};
    for (size_t i = 0; i < MOST_SITE_MODULES && (i == 0 || i < heading->module_count); i++) {
        heading->modules[i][SITE_PATH_SIZE - 1] = '\0';
        modules[i] = modules_open(&symbolizer->modules, heading->modules[i]);
    }
    /* Go has a heap of its own, and the shell only starts the programs. */
    if (modules[0]->is_go || IS_ONE_OF(modules[0]->name, "sh", "dash"))
        return;
    const struct site *end = (const struct site *)(copy->data + copy->length);
    for (const struct site *site = (const struct site *)(heading + 1); site < end; site++) {
        OWNED struct frames frames = {0};
        for (size_t i = 0; i < site->depth && i < SITE_DEPTH; i++)
            if (modules[site->modules[i]])
                symbolize(symbolizer, modules[site->modules[i]], site->addresses[i], &frames);
        *vector_push(&frames) = (struct frame){.name = modules[0]->name, .kind = FRAME_PROGRAM};
        const uint64_t amounts[] = {site->bytes, site->calls, site_bytes_at_peak(heading, site)};
        for (size_t i = 0; i < HEAP_MEASURE_COUNT; i++)
            if (amounts[i])
                profile_add_frames(&profiles[i], &frames, side, run, amounts[i]);
    }
}

void sites_fold(struct sites *sites, struct profile profiles[HEAP_MEASURE_COUNT], enum side side,
                size_t run)
{
    VECTOR_EACH (copy, &sites->files) {
        if (copy->length)
            fold_file(&sites->symbolizer, copy, profiles, side, run);
        buffer_free(copy);
    }
    sites->files.count = 0;
}

void sites_free(struct sites *sites)
{
    VECTOR_EACH (copy, &sites->files)
        buffer_free(copy);
    vector_free(&sites->files);
    symbolizer_free(&sites->symbolizer);
}
