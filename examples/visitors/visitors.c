/* Counts the requests of each country in a made-up web log. It has no instruments. Built with
   CHANGED, it looks countries up by a walk through their table. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { REQUESTS = 150000, RANGES = 1024, COUNTRIES = 200 };

static uint32_t range_ends[RANGES];
static unsigned long requests[COUNTRIES];

static void make_line(char *line, size_t size, uint32_t number)
{
    uint32_t address = number * 2654435761U;
    (void)snprintf(line, size, "%u GET /item/%u HTTP/1.1 200", address, address % 9973);
}

static size_t find_country(uint32_t address)
{
    size_t low = 0;
#ifdef CHANGED
    while (range_ends[low] < address)
        low++;
#else
    for (size_t step = RANGES / 2; step; step /= 2)
        low += range_ends[low + step - 1] < address ? step : 0;
#endif
    return low % COUNTRIES;
}

static void count_request(const char *line)
{
    requests[find_country((uint32_t)strtoul(line, NULL, 10))]++;
}

int main(void)
{
    for (uint32_t i = 0; i < RANGES; i++)
        range_ends[i] = (i + 1) * (UINT32_MAX / RANGES + 1) - 1;
    for (uint32_t i = 0; i < REQUESTS; i++) {
        char line[64];
        make_line(line, sizeof line, i);
        count_request(line);
    }
    printf("%lu requests from the first country\n", requests[0]);
    return 0;
}
