// What many series cost: their text, their memory, their snapshots, and a thread among them.
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include <malloc.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/stat.h>
#include <tare/tare.h>

#include "timing.hpp"

namespace
{

constexpr size_t series_count = 100000;

// Private memory in use, and the whole of the segment, touched or only reserved.
double memory_bytes()
{
    double bytes = 0;
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);)
        if (line.rfind("RssAnon:", 0) == 0)
            bytes += std::stod(line.substr(8)) * 1024;
    const char *folder = std::getenv("TARE_DIR");
    std::error_code ignored;
    for (const auto &entry : std::filesystem::directory_iterator(folder ? folder : "", ignored)) {
        struct stat file;
        if (stat(entry.path().c_str(), &file) == 0)
            bytes += static_cast<double>(file.st_blocks) * 512;
    }
    return bytes;
}

template <typename Work> double bytes_of(Work work)
{
    double before = memory_bytes();
    work();
    return memory_bytes() - before;
}

std::string tenant(size_t number)
{
    return "tenant-" + std::to_string(number);
}

tare_counter own_series(size_t number)
{
    static const char *const label = "tenant";
    tare_family_options options = {};
    options.labels = &label;
    options.label_count = 1;
    options.max_series = SIZE_MAX;
    static tare_family *family =
        tare_family_new(TARE_KIND_COUNTER, "requests_total", "Rows.", &options);
    std::string text = tenant(number);
    const char *value = text.c_str();
    return tare_counter_with(family, &value, 1);
}

void add_own_series(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        tare_counter_add(own_series(i), i);
}

void compare_with_peer()
{
    prometheus::Registry registry;
    auto &family =
        prometheus::BuildCounter().Name("requests_total").Help("Rows.").Register(registry);
    double own_bytes = bytes_of([] { add_own_series(0, series_count); });
    double peer_bytes = bytes_of([&] {
        for (size_t i = 0; i < series_count; i++)
            family.Add({{"tenant", tenant(i)}}).Increment(static_cast<double>(i));
    });
    std::printf("bytes %g %g\n", own_bytes / series_count, peer_bytes / series_count);

    auto own_text = [] {
        tare_snapshot *snapshot = tare_snapshot_take();
        if (!tare_snapshot_text(snapshot, TARE_FORMAT_PROMETHEUS, nullptr))
            std::abort();
        tare_snapshot_free(snapshot);
    };
    auto peer_text = [&] { prometheus::TextSerializer().Serialize(registry.Collect()); };
    compare(
        "text", [&] { return seconds_of(own_text); }, [&] { return seconds_of(peer_text); });
}

double heap_bytes()
{
    struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
}

void measure_snapshot(size_t count)
{
    add_own_series(0, count);
    std::vector<double> seconds;
    double bytes = 0;
    for (int round = 0; round < 9; round++) {
        tare_snapshot *snapshot = nullptr;
        // Fresh pages at every size: malloc would keep those of a small snapshot only.
        malloc_trim(0);
        double before = heap_bytes();
        seconds.push_back(seconds_of([&] { snapshot = tare_snapshot_take(); }));
        bytes = heap_bytes() - before;
        tare_snapshot_free(snapshot);
    }
    std::printf("snapshot %g %g\n", median(seconds), bytes);
}

// What a thread adds by touching one counter and one histogram, beyond a thread that doesn't.
void measure_thread(size_t count)
{
    constexpr int thread_count = 200;
    add_own_series(0, count);
    tare_counter counter = own_series(count - 1);
    tare_histogram histogram = tare_histogram_new("rows", "");
    pthread_barrier_t step;
    pthread_barrier_init(&step, nullptr, thread_count + 1);
    std::vector<std::thread> threads(thread_count);
    for (auto &thread : threads)
        thread = std::thread([&] {
            pthread_barrier_wait(&step);
            pthread_barrier_wait(&step);
            tare_counter_add(counter, 1);
            tare_histogram_record(histogram, 1000);
            pthread_barrier_wait(&step);
            pthread_barrier_wait(&step);
        });
    pthread_barrier_wait(&step);
    double bytes = bytes_of([&] {
        pthread_barrier_wait(&step);
        pthread_barrier_wait(&step);
    });
    pthread_barrier_wait(&step);
    for (auto &thread : threads)
        thread.join();
    std::printf("thread %g\n", bytes / thread_count);
}

// Each of 16 threads records `count` latencies to each of 1,000 timers, and goes on to the next
// timer after `burst` of them.
void measure_timers(size_t count, size_t burst)
{
    constexpr int thread_count = 16;
    std::mt19937_64 random(1);
    std::lognormal_distribution<double> distribution(11.5, 1.2);
    std::vector<uint64_t> values(100003);
    for (auto &value : values)
        value = static_cast<uint64_t>(distribution(random));
    std::atomic<size_t> started{0};
    std::vector<tare_timer> timers(1000);
    pthread_barrier_t done;
    pthread_barrier_init(&done, nullptr, thread_count);
    double bytes = bytes_of([&] {
        for (size_t i = 0; i < timers.size(); i++)
            timers[i] = tare_timer_new(("step_" + std::to_string(i)).c_str(), "");
        std::vector<std::thread> threads(thread_count);
        for (auto &thread : threads)
            thread = std::thread([&] {
                size_t first = started++ * 6007;
                for (size_t i = 0; i < count * timers.size(); i++)
                    tare_timer_record(timers[i / burst % timers.size()],
                                      values[(first + i) % values.size()]);
                pthread_barrier_wait(&done);
            });
        for (auto &thread : threads)
            thread.join();
    });
    std::printf("timers %g\n", bytes);
}

} // namespace

int main(int count, char **words)
{
    if (count < 3)
        compare_with_peer();
    else if (std::string(words[1]) == "snapshot")
        measure_snapshot(std::strtoul(words[2], nullptr, 10));
    else if (std::string(words[1]) == "timers")
        measure_timers(std::strtoul(words[2], nullptr, 10), std::strtoul(words[3], nullptr, 10));
    else
        measure_thread(std::strtoul(words[2], nullptr, 10));
}
