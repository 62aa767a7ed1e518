/* Links the series that share the name of a metric. */
#include "snapshot/groups.h"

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
            *member = (struct group_member){.process = p, .series = i};
            *(group->last ? &group->last->next : &group->first) = member;
            group->last = member++;
        }
    }
    return true;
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
    vector_sort(&groups->list, compare_groups);
    return done;
}

void groups_free(struct groups *groups)
{
    vector_free(&groups->list);
    free(groups->members);
    name_table_free(&groups->taken);
}
