/* One pass over the folder: read, settle removed series, fold the dead, save, remove. */
#include "serve/collect/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/source.h"
#include "os/seconds.h"
#include "serve/collect/accounts_file.h"
#include "serve/collect/lifetime.h"
#include "serve/collect/remains.h"
#include "serve/collect/removals.h"
#include "serve/collect/series_sets.h"
#include "serve/collect/usage.h"

enum {
    /* Work that no scrape asked for rests this many times as long as it took. */
    REST_FACTOR = 20,
    LONGEST_REST_SECONDS = 10,
    SWEEP_SECONDS = 5,
};

static double time_after_rest(double began)
{
    double now = monotonic_seconds();
    return now + fmin((now - began) * REST_FACTOR, LONGEST_REST_SECONDS);
}

static bool table_has(const struct name_table *table, const char *name)
{
    return name_table_find(table, name, strlen(name)) != NAME_NOT_FOUND;
}

static bool is_reserved(const struct snapshot_metric *metric)
{
    return text_starts_with(metric->name, OWN_METRIC_PREFIX);
}

static void note_skipped(struct collector *collector, const struct text_list *messages)
{
    struct name_table skipped = {0};
    VECTOR_EACH (message, messages) {
        if (!table_has(&collector->skipped, *message))
            print_warning("skipped %s", *message);
        (void)name_table_intern(&skipped, *message);
    }
    name_table_free(&collector->skipped);
    collector->skipped = skipped;
}

/* Moves the readings into new members, and leaves in `earlier` the members that have none. */
static void renew_members(struct collector *collector, struct snapshot *readings,
                          struct members *earlier, struct snapshot *removed)
{
    SCOPED(name_table) known = {0};
    VECTOR_EACH (member, earlier)
        (void)name_table_intern(&known, member->segment);
    collector->reserved_series = 0;
    for (size_t i = 0; i < readings->process_count; i++) {
        struct snapshot_process *reading = &readings->processes[i];
        const char *segment = strrchr(reading->path, '/') + 1;
        if (table_has(&collector->accounts.folded, segment))
            continue;
        collector->reserved_series += remove_metrics(reading, is_reserved);
        lifetime_add_series(reading);
        size_t position = name_table_find(&known, segment, strlen(segment));
        if (position < earlier->count) {
            removals_find(&earlier->items[position].reading, reading, removed);
            process_free(&earlier->items[position].reading);
        }
        *vector_push(&collector->accounts.members) = (struct member){copy_text(segment), *reading};
        *reading = (struct snapshot_process){0};
    }
}

static bool is_missing(const struct collector *collector, const char *segment)
{
    struct stat status;
    return fstatat(collector->claim.folder, segment, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
           errno == ENOENT;
}

/* After an exec the new segment's CPU time includes the old one's. With less than that it
   has only reused the PID, and taking it for a successor would make the sum fall. */
static bool has_successor(const struct members *members, const struct snapshot_process *dead)
{
    VECTOR_EACH (member, members)
        if (member->reading.alive && member->reading.pid == dead->pid &&
            member->reading.pid_namespace == dead->pid_namespace &&
            text_equals(member->reading.program, dead->program) &&
            cpu_time_of(&member->reading) >= cpu_time_of(dead))
            return true;
    return false;
}

/* The first `read_count` members were read in this pass. */
static void fold_the_dead(struct collector *collector, size_t read_count)
{
    struct accounts *accounts = &collector->accounts;
    SCOPED(members) dead = {0};
    size_t kept = 0;
    for (size_t i = 0; i < accounts->members.count; i++) {
        struct member member = accounts->members.items[i];
        if (i < read_count ? !member.reading.alive : is_missing(collector, member.segment))
            *vector_push(&dead) = member;
        else
            accounts->members.items[kept++] = member;
    }
    accounts->members.count = kept;
    VECTOR_EACH (member, &dead) {
        if (has_successor(&accounts->members, &member->reading))
            (void)remove_metrics(&member->reading, metric_is_cpu_time);
        if (collector->on_end)
            collector->on_end(collector->listener, &member->reading);
        totals_add_process(&accounts->totals, &member->reading);
        (void)name_table_intern(&accounts->folded, member->segment);
        collector->folded_count++;
        collector->totals_unsaved = true;
    }
}

/* A segment that can't be removed stays listed, so that it is never counted again. */
static void remove_folded_segments(struct collector *collector)
{
    struct name_table remaining = {0};
    VECTOR_EACH (segment, &collector->accounts.folded.entries) {
        if (remains_retire(&collector->claim, segment->name))
            continue;
        if (!collector->warned_of_removal)
            print_warning("can't remove %s/%s: %s; use a folder that this user may write in, "
                          "with no sticky bit",
                          collector->claim.path, segment->name, strerror(errno));
        collector->warned_of_removal = true;
        (void)name_table_intern(&remaining, segment->name);
    }
    if (collector->accounts.folded.entries.count > 0)
        remains_trim(&collector->claim);
    name_table_free(&collector->accounts.folded);
    collector->accounts.folded = remaining;
}

static bool save(struct collector *collector, struct error *error)
{
    double began = monotonic_seconds();
    bool saved = accounts_save(&collector->accounts, &collector->claim, error);
    if (saved) {
        collector->totals_unsaved = collector->readings_unsaved = false;
        remove_folded_segments(collector);
        accounts_reserve_room(&collector->claim);
    }
    collector->save_failures += !saved;
    collector->save_due = time_after_rest(began);
    return saved;
}

/* The totals in memory are still right, so a failure here spoils no scrape. */
static void save_or_warn(struct collector *collector)
{
    struct error error;
    bool saved = save(collector, &error);
    if (!saved && !collector->save_failing)
        print_warning("%s; segments stay in the folder until it can be written", error.message);
    collector->save_failing = !saved;
}

static void update_accounts(struct collector *collector, struct snapshot *readings)
{
    struct accounts *accounts = &collector->accounts;
    SCOPED(members) earlier = accounts->members;
    accounts->members = (struct members){0};
    SCOPED(snapshot) removed = {0};
    usage_add_series(readings);
    renew_members(collector, readings, &earlier, &removed);
    size_t read_count = accounts->members.count;
    /* A segment that can't be read now goes on counting for what it last showed. */
    VECTOR_EACH (member, &earlier) {
        if (!member->reading.program)
            continue;
        member->reading.alive = false;
        (void)remove_metrics(&member->reading, metric_ends_with_process);
        *vector_push(&accounts->members) = *member;
        *member = (struct member){0};
    }

    uint64_t dropped = accounts->totals.dropped_series;
    collector->totals_unsaved |= removals_settle(&removed, accounts);
    fold_the_dead(collector, read_count);
    if (dropped == 0 && accounts->totals.dropped_series > 0)
        print_warning("the totals are past their limit of %d series, or of %d meanings of a "
                      "name; further series go when their processes do",
                      MOST_FOLDED_SERIES, MOST_MEANINGS);
}

static bool read_folder(struct collector *collector, struct error *error)
{
    double began = monotonic_seconds();
    SCOPED(snapshot) readings = {0};
    SCOPED(text_list) skipped = {0};
    bool taken_again = false;
    bool done = claim_renew(&collector->claim, &taken_again, error) &&
                snapshot_read_folder(collector->claim.path, &readings, &skipped, error);
    collector->totals_unsaved |= taken_again;
    if (done) {
        note_skipped(collector, &skipped);
        update_accounts(collector, &readings);
    }
    collector->read_due = time_after_rest(began);
    return done;
}

static bool collect(struct collector *collector, struct error *error)
{
    bool done = read_folder(collector, error);
    if (!done && !collector->failing)
        print_warning("%s", error->message);
    collector->failing = !done;
    if (done && collector->totals_unsaved)
        save_or_warn(collector);
    return done;
}

bool collector_open(struct collector *collector, const char *folder, struct error *error)
{
    if (!claim_take(&collector->claim, folder, error) ||
        !accounts_load(&collector->accounts, &collector->claim, error))
        return false;
    /* The last collector may have been killed between saving and removing. */
    remove_folded_segments(collector);
    claim_sweep(&collector->claim);
    accounts_reserve_room(&collector->claim);
    return true;
}

bool collector_refresh(struct collector *collector, struct error *error)
{
    bool done = collect(collector, error);
    collector->readings_unsaved |= collector->accounts.members.count > 0;
    return done;
}

void collector_tick(struct collector *collector)
{
    struct error printed;
    double now = monotonic_seconds();
    if (now >= collector->read_due)
        (void)collect(collector, &printed);
    if (collector->failing)
        return;
    if (collector->readings_unsaved && now >= collector->save_due)
        save_or_warn(collector);
    if (now >= collector->sweep_due) {
        claim_sweep(&collector->claim);
        remains_trim(&collector->claim);
        collector->sweep_due = now + SWEEP_SECONDS;
    }
}

bool collector_finish(struct collector *collector, struct error *error)
{
    return read_folder(collector, error) && save(collector, error);
}

void collector_free(struct collector *collector)
{
    claim_free(&collector->claim);
    accounts_free(&collector->accounts);
    name_table_free(&collector->skipped);
}
