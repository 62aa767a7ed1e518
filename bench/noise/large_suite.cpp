// A Google Benchmark suite of 150: six jobs of the standard library, each at 25 sizes. Those that
// $SLOWER names, with a comma after each, do eleven passes where the others do ten.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <unordered_set>
#include <vector>

using Numbers = std::vector<unsigned>;

static size_t sort(const Numbers &numbers)
{
    Numbers copy = numbers;
    std::sort(copy.begin(), copy.end());
    return copy[0];
}

static size_t tree(const Numbers &numbers)
{
    std::map<unsigned, size_t> counts;
    for (unsigned number : numbers)
        counts[number]++;
    return counts.size();
}

static size_t hash(const Numbers &numbers)
{
    return std::unordered_set<unsigned>(numbers.begin(), numbers.end()).size();
}

static size_t print(const Numbers &numbers)
{
    std::string text;
    for (unsigned number : numbers)
        text += std::to_string(number);
    return text.size();
}

static size_t sum(const Numbers &numbers)
{
    return std::accumulate(numbers.begin(), numbers.end(), size_t{0});
}

static size_t heap(const Numbers &numbers)
{
    Numbers copy = numbers;
    std::make_heap(copy.begin(), copy.end());
    return copy[0];
}

static void repeat(benchmark::State &state, size_t (*job)(const Numbers &), size_t size, int passes)
{
    Numbers numbers(size);
    std::generate(numbers.begin(), numbers.end(), std::minstd_rand(size));
    while (state.KeepRunning())
        for (int pass = 0; pass < passes; pass++)
            benchmark::DoNotOptimize(job(numbers));
}

int main(int argc, char **argv)
{
    const char *given = getenv("SLOWER");
    std::string slower = given ? given : "";
    for (auto [kind, job] : {std::pair{"sort/", &sort},
                             {"tree/", &tree},
                             {"hash/", &hash},
                             {"print/", &print},
                             {"sum/", &sum},
                             {"heap/", &heap}}) {
        for (size_t size = 20; size <= 500; size += 20) {
            std::string name = kind + std::to_string(size);
            int passes = slower.find(name + ",") == std::string::npos ? 10 : 11;
            // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
            benchmark::RegisterBenchmark(name.c_str(), repeat, job, size, passes);
        }
    }
    benchmark::Initialize(&argc, argv);
    benchmark::RunSpecifiedBenchmarks();
}
