/* The Mann-Whitney test. Ranks are doubled, so that midranks are whole numbers. */
#include <math.h>

#include "rules/statistics.h"
#include "util/memory.h"

enum { MOST_EXACT = 25 };

struct midranks {
    size_t *ranks; /* of all values, ascending; first, for OWNED */
    size_t count;
    size_t second_sum;
    double ties; /* the sum of t^3 - t over the groups of equal values */
};

static struct midranks rank_together(const double *first, size_t first_count, const double *second,
                                     size_t second_count)
{
    struct midranks midranks = {.count = first_count + second_count};
    midranks.ranks = allocate(midranks.count, sizeof *midranks.ranks);
    OWNED double *a = allocate(midranks.count, sizeof *a);
    double *b = a + first_count;
    memcpy(a, first, first_count * sizeof *a);
    memcpy(b, second, second_count * sizeof *b);
    sort_doubles(a, first_count);
    sort_doubles(b, second_count);
    for (size_t i = 0, j = 0; i + j < midranks.count;) {
        size_t start = i + j;
        size_t second_start = j;
        bool from_first = j == second_count || (i < first_count && a[i] < b[j]);
        double value = from_first ? a[i++] : b[j++];
        while (i < first_count && a[i] == value)
            i++;
        while (j < second_count && b[j] == value)
            j++;
        size_t rank = start + 1 + i + j;
        for (size_t k = start; k < i + j; k++)
            midranks.ranks[k] = rank;
        midranks.second_sum += rank * (j - second_start);
        double tied = (double)(i + j - start);
        midranks.ties += tied * tied * tied - tied;
    }
    return midranks;
}

/* Counts the ways to draw `drawn` ranks by their sum. Every count is below 2^53. */
static struct rank_test exact(const struct midranks *midranks, size_t drawn)
{
    size_t sums = 2 * midranks->count * drawn + 1;
    OWNED double *ways = allocate((drawn + 1) * sums, sizeof *ways);
    ways[0] = 1;
    for (size_t i = 0; i < midranks->count; i++) {
        size_t rank = midranks->ranks[i];
        for (size_t k = i + 1 < drawn ? i + 1 : drawn; k > 0; k--)
            for (size_t sum = 0; sum <= (k - 1) * rank; sum++)
                ways[k * sums + sum + rank] += ways[(k - 1) * sums + sum];
    }
    double all = 0;
    double above = 0;
    double below = 0;
    for (size_t sum = 0; sum < sums; sum++) {
        double count = ways[drawn * sums + sum];
        all += count;
        above += sum >= midranks->second_sum ? count : 0;
        below += sum <= midranks->second_sum ? count : 0;
    }
    return (struct rank_test){above / all, below / all};
}

static struct rank_test approximate(const struct midranks *midranks, size_t second_count)
{
    double all = (double)midranks->count;
    double second = (double)second_count;
    double excess = (double)midranks->second_sum / 2 - second * (all + 1) / 2;
    double variance = (all - second) * second / 12 * (all + 1 - midranks->ties / (all * (all - 1)));
    if (variance <= 0)
        return (struct rank_test){1, 1};
    double scale = sqrt(2 * variance);
    return (struct rank_test){erfc((excess - 0.5) / scale) / 2, erfc((-excess - 0.5) / scale) / 2};
}

struct rank_test mann_whitney(const double *first, size_t first_count, const double *second,
                              size_t second_count)
{
    OWNED struct midranks midranks = rank_together(first, first_count, second, second_count);
    return first_count <= MOST_EXACT && second_count <= MOST_EXACT
               ? exact(&midranks, second_count)
               : approximate(&midranks, second_count);
}

double two_sided(struct rank_test test)
{
    return fmin(1, 2 * fmin(test.p_above, test.p_below));
}

double least_p_value(size_t first_count, size_t second_count)
{
    size_t fewer = first_count < second_count ? first_count : second_count;
    double ways = 1;
    for (size_t i = 1; i <= fewer && isfinite(ways); i++)
        ways = ways * (double)(first_count + second_count - fewer + i) / (double)i;
    return 1 / ways;
}
