// Nanoseconds per recording call, with one thread and with two on the same series.
#include <atomic>
#include <random>
#include <thread>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <sched.h>
#include <tare/tare.h>
#ifdef WITH_HDR
#include <hdr/hdr_histogram.h>
#endif

#include "timing.hpp"

namespace
{

constexpr size_t batch = 4096;
constexpr size_t label_values = 1000;
constexpr double sample_seconds = 0.01;

// Left to itself the scheduler may run two short threads on one CPU, where they don't contend.
void pin_to_cpu(int position)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &allowed) && position-- == 0) {
            CPU_ZERO(&allowed);
            CPU_SET(cpu, &allowed);
            sched_setaffinity(0, sizeof allowed, &allowed);
            return;
        }
    }
}

// Every thread makes calls for the same stretch of time; this is their mean time per call.
template <typename Call> double nanoseconds_per_call(int thread_count, Call call)
{
    std::atomic<int> ready{0};
    std::atomic<size_t> calls{0};
    std::atomic<uint64_t> total_ns{0};
    auto work = [&, call](int position) {
        auto run_batch = [call] {
            for (size_t i = 0; i < batch; i++)
                call(i);
        };
        pin_to_cpu(position);
        run_batch();
        ready++;
        while (ready < thread_count)
            std::this_thread::yield();
        double seconds = 0;
        size_t made = 0;
        for (; seconds < sample_seconds; made += batch)
            seconds += seconds_of(run_batch);
        calls += made;
        total_ns += static_cast<uint64_t>(seconds * 1e9);
    };
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int i = 0; i < thread_count; i++)
        threads.emplace_back(work, i);
    for (auto &thread : threads)
        thread.join();
    return static_cast<double>(total_ns) / static_cast<double>(calls);
}

template <typename Own, typename Peer> void compare_calls(const char *name, Own own, Peer peer)
{
    for (int threads : {1, 2})
        compare(
            name + std::to_string(threads), [&] { return nanoseconds_per_call(threads, own); },
            [&] { return nanoseconds_per_call(threads, peer); });
}

// As latencies are: around 100 microseconds, over three decades.
std::vector<uint64_t> latencies_ns()
{
    std::mt19937_64 random(1);
    std::lognormal_distribution<double> distribution(11.5, 1.2);
    std::vector<uint64_t> values(batch);
    for (auto &value : values)
        value = static_cast<uint64_t>(distribution(random));
    return values;
}

// A dozen buckets, as Prometheus clients have by default.
constexpr double default_bounds[] = {5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000};

prometheus::Histogram &peer_histogram(prometheus::Registry &registry, const char *name, double unit)
{
    prometheus::Histogram::BucketBoundaries bounds;
    for (double bound : default_bounds)
        bounds.push_back(bound * unit);
    return prometheus::BuildHistogram().Name(name).Register(registry).Add({}, bounds);
}

void compare_counters(prometheus::Registry &registry)
{
    tare_counter own = tare_counter_new("calls_total", "");
    auto *peer = &prometheus::BuildCounter().Name("calls_total").Register(registry).Add({});
    compare_calls(
        "counter", [own](size_t) { tare_counter_add(own, 1); },
        [peer](size_t) { peer->Increment(); });
}

// One call in two adds, and the other subtracts.
void compare_gauges(prometheus::Registry &registry)
{
    tare_gauge own = tare_gauge_new("open", "");
    auto *peer = &prometheus::BuildGauge().Name("open").Register(registry).Add({});
    compare_calls(
        "gauge", [own](size_t i) { i % 2 ? tare_gauge_sub(own, 1) : tare_gauge_add(own, 1); },
        [peer](size_t i) { i % 2 ? peer->Decrement() : peer->Increment(); });
}

void compare_histograms(prometheus::Registry &registry)
{
    std::vector<uint64_t> latencies = latencies_ns();
    const uint64_t *values = latencies.data();
    tare_histogram own = tare_histogram_new("latency", "");
    auto record = [own, values](size_t i) { tare_histogram_record(own, values[i]); };
    auto *peer = &peer_histogram(registry, "latency", 1e3);
    compare_calls("histogram", record,
                  [peer, values](size_t i) { peer->Observe(static_cast<double>(values[i])); });

    std::vector<uint64_t> bounds;
    std::vector<double> double_bounds;
    for (double bound : default_bounds) {
        bounds.push_back(static_cast<uint64_t>(bound * 1e3));
        double_bounds.push_back(bound * 1e3);
    }
    tare_family_options options = {};
    options.bounds = bounds.data();
    options.bound_count = bounds.size();
    tare_histogram bounded = tare_histogram_with(
        tare_family_new(TARE_KIND_HISTOGRAM, "bounded", "", &options), nullptr, 0);
    compare_calls(
        "bounded", [bounded, values](size_t i) { tare_histogram_record(bounded, values[i]); },
        record);
    tare_double_histogram doubles =
        tare_double_histogram_new("doubles", "", double_bounds.data(), double_bounds.size());
    compare_calls(
        "double",
        [doubles, values](size_t i) {
            tare_double_histogram_record(doubles, static_cast<double>(values[i]));
        },
        [peer, values](size_t i) { peer->Observe(static_cast<double>(values[i])); });
#ifdef WITH_HDR
    hdr_histogram *hdr = nullptr;
    hdr_init(1, INT64_C(3600000000000), 2, &hdr);
    compare_calls("hdr", record, [hdr, values](size_t i) {
        hdr_record_value_atomic(hdr, static_cast<int64_t>(values[i]));
    });
    hdr_close(hdr);
#endif
}

void compare_scopes(prometheus::Registry &registry)
{
    tare_timer own = tare_timer_new("scope_seconds", "");
    for (double waited = 0; waited < 0.1;) // until the clock is calibrated
        waited += seconds_of([own] { TARE_TIME_SCOPE(own); });
    auto *peer = &peer_histogram(registry, "scope_seconds", 1e-6);
    compare_calls(
        "scope", [own](size_t) { TARE_TIME_SCOPE(own); },
        [peer](size_t) { peer->Observe(seconds_of([] {})); });
}

void compare_lookups(prometheus::Registry &registry)
{
    std::mt19937_64 random(2);
    std::vector<std::string> tenants;
    for (size_t i = 0; i < batch; i++)
        tenants.push_back("tenant-" +
                          std::to_string(i < label_values ? i : random() % label_values));
    std::shuffle(tenants.begin(), tenants.end(), random);
    const std::string *values = tenants.data();

    const char *label = "tenant";
    tare_family_options options = {};
    options.labels = &label;
    options.label_count = 1;
    tare_family *own = tare_family_new(TARE_KIND_COUNTER, "requests_total", "", &options);
    auto *peer = &prometheus::BuildCounter().Name("requests_total").Register(registry);
    compare_calls(
        "lookup",
        [own, values](size_t i) {
            const char *value = values[i].c_str();
            tare_counter_add(tare_counter_with(own, &value, 1), 1);
        },
        [peer, values](size_t i) {
            peer->Add({{"tenant", values[i]}}).Increment();
        });
}

} // namespace

int main()
{
    prometheus::Registry registry;
    compare_counters(registry);
    compare_gauges(registry);
    compare_histograms(registry);
    compare_scopes(registry);
    compare_lookups(registry);
}
