/* Links the series that share the name of a metric. */
#include "snapshot/groups.h"

#include "base/buffer.h"
#include "snapshot/names.h"

static bool start_group(struct groups *groups, const struct snapshot_metric *metric)
{
    struct group *group = vector_try_push(&groups->list);
    if (!group)
        return false;
    group->metric = metric;
    struct exported_names exported;
    exported_names_make(&exported, metric);
    for (size_t i = 0; i < exported.count; i++)
        group->refused |= name_table_find(&groups->taken, exported.names[i],
                                          strlen(exported.names[i])) != NAME_NOT_FOUND;
    for (size_t i = 0; i < exported.count && !group->refused; i++)
        if (name_table_add(&groups->taken, exported.names[i], strlen(exported.names[i])) ==
            NAME_NOT_FOUND)
            return false;
    return true;
}

static bool same_label_names(const struct snapshot_metric *a, const struct snapshot_metric *b)
{
    bool same = a->label_count == b->label_count;
    for (size_t i = 0; same && a != b && i < a->label_count; i++)
        same = strcmp(a->label_names[i], b->label_names[i]) == 0;
    return same;
}

/* Programs that count in different numbers, or with different bounds, can still share a
   name, since each series is written whole with its own. */
static bool assign_groups(struct groups *groups, const struct snapshot *snapshot,
                          struct name_table *names)
{
    const struct snapshot_metric *last_metric = NULL;
    size_t number = 0;
    struct group_member *member = groups->members;
    for (uint32_t p = 0; p < snapshot->process_count; p++) {
        for (uint32_t i = 0; i < snapshot->processes[p].series_count; i++) {
            const struct snapshot_metric *metric = snapshot->processes[p].series[i].metric;
            if (!last_metric || metric != last_metric)
                number = name_table_add(names, metric->name, strlen(metric->name));
            if (number == NAME_NOT_FOUND ||
                (number == groups->list.count && !start_group(groups, metric)))
                return false;
            last_metric = metric;
            struct group *group = &groups->list.items[number];
            if (group->refused || group->metric->type != metric->type ||
                group->metric->exact_name != metric->exact_name) {
                groups->left_out++;
                continue;
            }
            group->mixed |= !same_label_names(group->metric, metric);
            *member = (struct group_member){.process = &snapshot->processes[p],
                                            .series = &snapshot->processes[p].series[i]};
            *(group->last ? &group->last->next : &group->first) = member;
            group->last = member++;
        }
    }
    return true;
}

static void write_identity(const struct group_member *member, struct buffer *out)
{
    const struct snapshot_metric *metric = member->series->metric;
    buffer_truncate(out, 0);
    buffer_append(out, &(uintptr_t){(uintptr_t)member->process}, sizeof(uintptr_t));
    for (size_t i = 0; i < metric->label_count; i++) {
        const char *value = series_label(member->series, i);
        if (*value || label_is_exporters(metric->label_names[i]))
            buffer_printf(out, "%s%c%s%c", metric->label_names[i], 0, value, 0);
    }
}

static bool add_twin(struct groups *groups, struct group_member *first, struct snapshot_series twin)
{
    if (!metrics_agree(first->series->metric, twin.metric)) {
        groups->left_out++;
        return true;
    }
    twin.metric = first->series->metric;
    twin.labels = first->series->labels;
    twin.labels_size = first->series->labels_size;
    struct snapshot_process sum = {0};
    bool done =
        process_merge_series(&sum, first->series, NULL) && process_merge_series(&sum, &twin, NULL);
    first->series = sum.series;
    return snapshot_append(&groups->sums, &sum) && done;
}

static bool merge_twins(struct groups *groups, struct group *group)
{
    struct name_table identities = {0};
    VECTOR(struct group_member *) kept = {0};
    struct buffer identity = {0};
    bool done = true;
    for (struct group_member **link = &group->first; done && *link;) {
        struct group_member *member = *link;
        write_identity(member, &identity);
        size_t number = name_table_add(&identities, buffer_text(&identity), identity.length);
        if (number < kept.count) {
            done = add_twin(groups, kept.items[number], *member->series);
            *link = member->next;
        } else if (number != NAME_NOT_FOUND && vector_try_push(&kept)) {
            kept.items[number] = member;
            link = &member->next;
        } else {
            done = false;
        }
    }
    done &= !identity.failed;
    buffer_free(&identity);
    vector_free(&kept);
    name_table_free(&identities);
    return done;
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(((const struct group *)a)->metric->name, ((const struct group *)b)->metric->name);
}

bool groups_make(struct groups *groups, const struct snapshot *snapshot)
{
    size_t total = 0;
    for (size_t p = 0; p < snapshot->process_count; p++)
        total += snapshot->processes[p].series_count;
    groups->members = calloc(total + 1, sizeof *groups->members);
    struct name_table names = {0}; /* each has the index of its group, until those are sorted */
    bool done = groups->members && assign_groups(groups, snapshot, &names);
    name_table_free(&names);
    VECTOR_EACH (group, &groups->list)
        done = done && (!group->mixed || merge_twins(groups, group));
    vector_sort(&groups->list, compare_groups);
    return done;
}

void groups_free(struct groups *groups)
{
    vector_free(&groups->list);
    free(groups->members);
    snapshot_free(&groups->sums);
    name_table_free(&groups->taken);
}
