// What the engine hub and the checkpoint recorder cost, with libtare as a shared library.
// A batch is set beside the four atomic adds that would count the same figures.
#include <atomic>
#include <fstream>
#include <tare/tare.hpp>
#include <thread>
#include <unistd.h>

#include "library/timing.hpp"

namespace
{

constexpr uint64_t batches = 200000;

struct alignas(64) atomic_operator {
    std::atomic<uint64_t> rows_in, rows_out, batches, elapsed_ns;
};

// Nanoseconds for a call, while that many threads make it at once.
template <typename Call> double ns_per_call(int thread_count, uint64_t calls, Call call)
{
    std::atomic<int> waiting(thread_count);
    std::vector<double> seconds(thread_count);
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; thread++)
        threads.emplace_back([&, thread] {
            for (waiting--; waiting > 0;)
                ;
            seconds[thread] = seconds_of([&] {
                for (uint64_t i = 0; i < calls; i++)
                    call(i);
            });
        });
    for (std::thread &thread : threads)
        thread.join();
    return *std::max_element(seconds.begin(), seconds.end()) * 1e9 / double(calls);
}

bool compare_batches(tare_engine *engine, int threads)
{
    tare::unique_operator owner(tare_operator_register(engine, "scan", TARE_BACKEND_CPU));
    tare_operator *op = owner.get();
    atomic_operator peer{};
    auto record = [op](uint64_t i) { tare_operator_record_batch(op, i, i / 2, 1000); };
    auto add = [&peer](uint64_t i) {
        peer.rows_in.fetch_add(i, std::memory_order_relaxed);
        peer.rows_out.fetch_add(i / 2, std::memory_order_relaxed);
        peer.batches.fetch_add(1, std::memory_order_relaxed);
        peer.elapsed_ns.fetch_add(1000, std::memory_order_relaxed);
    };
    compare(
        "batch" + std::to_string(threads), [&] { return ns_per_call(threads, batches, record); },
        [&] { return ns_per_call(threads, batches, add); });
    tare_operator_snapshot read = tare_operator_read(op);
    return read.batches == peer.batches && read.rows_in == peer.rows_in;
}

long resident_kib()
{
    long size = 0;
    long resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident * sysconf(_SC_PAGESIZE) / 1024;
}

void measure_registrations(tare_engine *engine)
{
    auto register_many = [engine](int count) {
        for (int i = 0; i < count; i++) {
            tare::unique_operator op(tare_operator_register(engine, "brief", TARE_BACKEND_CPU));
            tare_operator_record_batch(op.get(), 1, 1, 1);
        }
    };
    register_many(10000);
    resident_kib(); // the first reading pages in the code that makes it
    long before = resident_kib();
    double seconds = seconds_of([&] { register_many(1000000); });
    std::printf("registrations %g %ld\n", seconds * 1e3, resident_kib() - before);
    std::printf("snapshot %g\n", seconds_of([] { tare::snapshot(); }) * 1e3);
}

} // namespace

int main()
{
    tare_engine *engine = tare_engine_new("bench");
    if (!compare_batches(engine, 1) || !compare_batches(engine, 2)) {
        std::fputs("the operator's totals are not the atomics'\n", stderr);
        return 1;
    }
    tare_checkpoint *recorder = tare_checkpoint_new("bench");
    std::printf("phase %g\n", ns_per_call(1, 200000, [recorder](uint64_t i) {
                    tare_checkpoint_record_phase(recorder, TARE_OPERATION_CAPTURE,
                                                 TARE_PHASE_PUBLICATION, i);
                }));
    measure_registrations(engine);
    return 0;
}
