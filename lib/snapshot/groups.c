/* A counting sort of series by the name of their metric. */
#include "snapshot/groups.h"

#include "snapshot/names.h"

#define LEFT_OUT UINT32_MAX

/* The group for each name that has been met, or LEFT_OUT. */
struct known_names {
    struct name_table names;
    VECTOR(uint32_t) groups;
};

static bool start_group(struct groups *groups, const struct snapshot_metric *metric,
                        uint32_t *number)
{
    struct exported_names exported;
    exported_names_make(&exported, metric->name, metric->type);
    *number = LEFT_OUT;
    for (size_t i = 0; i < exported.count; i++)
        if (name_table_find(&groups->taken, exported.names[i], strlen(exported.names[i])) !=
            NAME_NOT_FOUND)
            return true;
    for (size_t i = 0; i < exported.count; i++)
        if (name_table_add(&groups->taken, exported.names[i], strlen(exported.names[i])) ==
            NAME_NOT_FOUND)
            return false;
    struct group *group = vector_try_push(&groups->list);
    if (!group)
        return false;
    group->metric = metric;
    *number = (uint32_t)(groups->list.count - 1);
    return true;
}

/* Programs that count in different numbers, or with different bounds, can still share a
   name, since each series is written whole with its own. */
static bool find_group(struct groups *groups, struct known_names *known,
                       const struct snapshot_metric *metric, uint32_t *number)
{
    size_t found = name_table_add(&known->names, metric->name, strlen(metric->name));
    if (found == NAME_NOT_FOUND)
        return false;
    if (found >= known->groups.count) {
        uint32_t *slot = vector_try_push(&known->groups);
        if (!slot || !start_group(groups, metric, slot))
            return false;
    }
    *number = known->groups.items[found];
    if (*number != LEFT_OUT && groups->list.items[*number].metric->type != metric->type)
        *number = LEFT_OUT;
    return true;
}

static bool assign_groups(struct groups *groups, const struct snapshot *snapshot, uint32_t *numbers)
{
    struct known_names known = {0};
    const struct snapshot_metric *last_metric = NULL;
    uint32_t number = LEFT_OUT;
    bool done = true;
    for (size_t p = 0; done && p < snapshot->process_count; p++) {
        const struct snapshot_process *process = &snapshot->processes[p];
        for (size_t i = 0; i < process->series_count; i++) {
            const struct snapshot_metric *metric = process->series[i].metric;
            if (metric != last_metric && !(done = find_group(groups, &known, metric, &number)))
                break;
            last_metric = metric;
            *numbers++ = number;
            if (number == LEFT_OUT)
                groups->left_out++;
            else
                groups->list.items[number].member_count++;
        }
    }
    name_table_free(&known.names);
    vector_free(&known.groups);
    return done;
}

static void place_members(struct groups *groups, const struct snapshot *snapshot,
                          const uint32_t *numbers)
{
    size_t start = 0;
    VECTOR_EACH (group, &groups->list) {
        group->first_member = start;
        start += group->member_count;
        group->member_count = 0;
    }
    for (uint32_t p = 0; p < snapshot->process_count; p++) {
        for (uint32_t i = 0; i < snapshot->processes[p].series_count; i++, numbers++) {
            if (*numbers == LEFT_OUT)
                continue;
            struct group *group = &groups->list.items[*numbers];
            groups->members[group->first_member + group->member_count++] =
                (struct group_member){p, i};
        }
    }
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
    if (total == 0)
        return true;
    uint32_t *numbers = calloc(total, sizeof *numbers);
    groups->members = calloc(total, sizeof *groups->members);
    bool done = numbers && groups->members && assign_groups(groups, snapshot, numbers);
    if (done) {
        place_members(groups, snapshot, numbers);
        vector_sort(&groups->list, compare_groups);
    }
    free(numbers);
    return done;
}

void groups_free(struct groups *groups)
{
    vector_free(&groups->list);
    free(groups->members);
    name_table_free(&groups->taken);
}
