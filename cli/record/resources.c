/* Reads resource snapshots, and takes the difference of two. */
#include "record/resources.h"

#include <inttypes.h>

#include "base/number.h"
#include "record/env_file.h"
#include "util/units.h"

static const char *const pod_keys[] = {"cpu_ticks", "process_start_ticks", "rss_hwm_kib", NULL};

static bool read_line(void *context, const char *key, const char *value, struct error *error)
{
    struct resources *resources = context;
    if (text_equals(key, "pod")) {
        if (!*value)
            return fail(error, "a pod has no name");
        if (name_table_intern(&resources->names, value) < resources->pods.count)
            return fail(error, "the pod \"%s\" is named twice", value);
        (void)vector_push(&resources->pods);
        return true;
    }
    if (!resources->pods.count)
        return fail(error, "the key \"%s\" comes before the first pod=NAME", key);
    struct pod *pod = &resources->pods.items[resources->pods.count - 1];
    size_t index = text_find(pod_keys, key);
    if (index == NAME_NOT_FOUND)
        return true;
    if (pod->given[index])
        return fail(error, "the key \"%s\" is repeated within one pod", key);
    pod->given[index] = true;
    return parse_count(value, &pod->values[index], error) || fail_within(error, "%s", key);
}

bool resources_parse(const char *text, size_t length, const char *name, struct resources *resources,
                     struct error *error)
{
    if (!env_walk(text, length, name, read_line, resources, error))
        return false;
    for (size_t i = 0; i < resources->pods.count; i++)
        for (size_t key = 0; key < POD_KEY_COUNT; key++)
            if (!resources->pods.items[i].given[key])
                return fail(error, "%s: the pod \"%s\" has no %s", name,
                            resources->names.entries.items[i].name, pod_keys[key]);
    return resources->pods.count || fail(error, "%s: it names no pod", name);
}

void resources_free(struct resources *resources)
{
    name_table_free(&resources->names);
    vector_free(&resources->pods);
}

static const struct pod *find_pod(const struct resources *resources, const struct name_entry *name)
{
    size_t index = name_table_find(&resources->names, name->name, name->length);
    return index == NAME_NOT_FOUND ? NULL : &resources->pods.items[index];
}

bool resources_difference(const struct resources *before, const struct resources *after,
                          uint64_t ticks_per_second, struct resource_use *use, struct error *error)
{
    VECTOR_EACH (name, &before->names.entries)
        if (!find_pod(after, name))
            return fail(error, "the set of pods changed: %s is gone", name->name);
    uint64_t ticks = 0;
    uint64_t kib = 0;
    VECTOR_EACH (name, &after->names.entries) {
        const struct pod *known = find_pod(before, name);
        if (!known)
            return fail(error, "the set of pods changed: %s is new", name->name);
        const uint64_t *earlier = known->values;
        const uint64_t *later = after->pods.items[name - after->names.entries.items].values;
        if (later[POD_START_TICKS] != earlier[POD_START_TICKS])
            return fail(error, "the pod %s restarted: its start time changed", name->name);
        if (later[POD_CPU_TICKS] < earlier[POD_CPU_TICKS])
            return fail(
                error, "the CPU counter of the pod %s went backwards, from %" PRIu64 " to %" PRIu64,
                name->name, earlier[POD_CPU_TICKS], later[POD_CPU_TICKS]);
        ticks = saturating_add(ticks, later[POD_CPU_TICKS] - earlier[POD_CPU_TICKS]);
        kib = saturating_add(kib, later[POD_RSS_HWM_KIB]);
    }
    *use = (struct resource_use){(double)ticks / (double)ticks_per_second,
                                 saturating_multiply(kib, 1024)};
    return true;
}
