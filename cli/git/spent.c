/* Finds reverts and squashes by what they do, since neither hashes nor messages need outlast a
   rebase. A patch is summed as the hashes of the lines that it adds, less those that it removes.
   So a revert has the opposite sum, and a squash the total of its commits. */
#include "git/spent.h"

#include "base/name_table.h"
#include "git/git.h"

/* How many commits before and after the one in question may be squashed or reverted with it. */
enum { REACH = 100 };

struct patches VECTOR_OF(uint64_t);

/* Adds the sums of the range's commits, oldest first, and gives the place of `wanted`. */
static size_t sum_patches(const char *folder, const char *range, const char *wanted,
                          struct patches *sums)
{
    SCOPED(buffer) log = {0};
    struct error ignored;
    (void)git(folder, &log, &ignored, "log", "--reverse", "--topo-order", "-U0", "--no-prefix",
              "--no-renames", "--no-color", "--format=format:commit %H", range, "--");
    size_t place = NAME_NOT_FOUND;
    uint64_t file = 0;
    for (size_t at = 0, length; at < log.length; at += length + 1) {
        const char *line = log.data + at;
        length = strcspn(line, "\n");
        if (text_starts_with(line, "commit ")) {
            place = text_starts_with(line + strlen("commit "), wanted) ? sums->count : place;
            *vector_push(sums) = 0;
        } else if (text_starts_with(line, "diff ")) {
            file = hash_bytes(line, length, 0);
        } else if (sums->count && (*line == '+' || *line == '-')) {
            size_t signs = strspn(line, "+-"); /* so the lines that name a file cancel too */
            uint64_t hash = hash_bytes(line + signs, length - signs, file);
            sums->items[sums->count - 1] += *line == '+' ? hash : -hash;
        }
    }
    return place;
}

/* Whether a commit of the range has both texts in its message. */
static bool is_mentioned(const char *folder, const char *range, const char *one, const char *other)
{
    OWNED char *first = format_text("--grep=%s", one);
    OWNED char *second = format_text("--grep=%s", other);
    SCOPED(buffer) found = {0};
    struct error ignored;
    return git(folder, &found, &ignored, "rev-list", "-1", "-F", "--all-match", first, second,
               range, "--") &&
           found.length;
}

/* Whether the commits from `place` or earlier up to `last` have one of the totals. */
static bool adds_up_to(const struct patches *own, size_t place, size_t last,
                       const struct patches *totals)
{
    uint64_t total = 0;
    for (size_t i = last + 1; last <= place + REACH && i-- > 0 && i + REACH >= place;) {
        total += own->items[i];
        VECTOR_EACH (wanted, totals)
            if (i <= place && total == *wanted)
                return true;
    }
    return false;
}

const char *commit_why_spent(const char *folder, const char *base, const char *tip,
                             const char *commit, const char *subject, const char *line)
{
    static const char merged[] = "the reference has its change already";
    OWNED char *change = format_text("%s..%s", base, tip);
    OWNED char *since = format_text("%s..%s", commit, base);
    if (is_mentioned(folder, since, subject, line))
        return merged;
    OWNED struct patches own = {0};
    OWNED struct patches theirs = {0};
    size_t place = sum_patches(folder, change, commit, &own);
    (void)sum_patches(folder, since, commit, &theirs);
    size_t kept = 0;
    VECTOR_EACH (sum, &theirs)
        if (*sum)
            theirs.items[kept++] = *sum;
    theirs.count = kept;
    const struct patches nothing = {.items = &(uint64_t){0}, .count = 1};
    bool reverted = is_mentioned(folder, change, "This reverts commit", commit);
    for (size_t last = place; last < own.count; last++) {
        uint64_t sum = own.items[last];
        if (adds_up_to(&own, place, last, &theirs))
            return merged;
        if (sum && last > place && sum == own.items[place])
            reverted = false;
        else if (sum && (sum == -own.items[place] || adds_up_to(&own, place, last, &nothing)))
            reverted = true;
    }
    return reverted ? "its change was reverted" : NULL;
}
