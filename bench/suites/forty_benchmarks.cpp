// A Google Benchmark suite of 40, in which hash/17 does EXTRA_PERCENT more work.
#include <benchmark/benchmark.h>

#include <cstdint>

static void hash(benchmark::State &state)
{
    int64_t number = state.range(0);
    int64_t steps = 100 * number * (number == 17 ? 100 + EXTRA_PERCENT : 100) / 100;
    uint64_t value = 1;
    while (state.KeepRunning()) {
        for (int64_t i = 0; i < steps; i++)
            value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9U;
        benchmark::DoNotOptimize(value);
    }
}
BENCHMARK(hash)->DenseRange(1, 40);

BENCHMARK_MAIN();
