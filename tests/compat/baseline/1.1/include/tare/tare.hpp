// libtare for C++11 and later: the C interface, with guards for what begins and ends.
// Nothing here throws, but for the memory of a std::string.
#ifndef TARE_TARE_HPP
#define TARE_TARE_HPP

#include <cstring>
#include <exception>
#include <initializer_list>
#include <memory>
#include <string>

#include <tare/instruments.hpp>
#include <tare/tare.h>

// As in C: the two arguments `values, count`. The list lasts until its thread comes to the same
// place again, so it may also start a tare_family_options. The strings are not copied.
#define TARE_LABELS(...) tare::keep_([] {}, {__VA_ARGS__}), sizeof(tare::count_(__VA_ARGS__))

namespace tare
{

template <typename... Values> char (&count_(const Values &...))[sizeof...(Values)];

// Each lambda has a type of its own, and so each place has a list of its own.
template <typename Place, size_t Count>
const char *const *keep_(Place, const char *const (&values)[Count]) noexcept
{
    static thread_local const char *kept[Count];
    std::memcpy(kept, values, sizeof kept);
    return kept;
}

// Times its own life. Moving it moves the timing, so a task can carry one to another thread.
class time_scope
{
public:
    explicit time_scope(tare_timer timer) noexcept : timing_(tare_timer_begin(timer))
    {
    }
    time_scope(time_scope &&other) noexcept : timing_(other.timing_)
    {
        other.cancel();
    }
    time_scope &operator=(time_scope &&) = delete;
    ~time_scope()
    {
        end();
    }

    // Records now, and not again. Returns the nanoseconds.
    uint64_t end() noexcept
    {
        return tare_timer_end(&timing_);
    }
    // Records nothing.
    void cancel() noexcept
    {
        timing_ = tare_timing();
    }

private:
    tare_timing timing_;
};

// Keeps a request open for its own life. Moving it moves the request.
class in_flight_scope
{
public:
    explicit in_flight_scope(tare_in_flight tracker) noexcept
        : request_(tare_in_flight_begin(tracker))
    {
    }
    in_flight_scope(in_flight_scope &&other) noexcept : request_(other.request_)
    {
        other.request_ = tare_request();
    }
    in_flight_scope &operator=(in_flight_scope &&) = delete;
    ~in_flight_scope()
    {
        end();
    }

    // Ends the request now, and not again.
    void end() noexcept
    {
        tare_in_flight_end(&request_);
    }

private:
    tare_request request_;
};

// Times a phase of a checkpoint recorder, or of its cache, for its own life.
class phase_scope
{
public:
    phase_scope(tare_checkpoint *recorder, tare_operation operation, tare_host_phase phase) noexcept
        : timing_(tare_checkpoint_begin_phase(recorder, operation, phase))
    {
    }
    phase_scope(tare_checkpoint *recorder, tare_cache_phase phase) noexcept
        : timing_(tare_checkpoint_begin_cache(recorder, phase))
    {
    }
    phase_scope(phase_scope &&other) noexcept : timing_(other.timing_)
    {
        other.cancel();
    }
    phase_scope &operator=(phase_scope &&) = delete;
    ~phase_scope()
    {
        end();
    }

    // Records now, and not again. Returns the nanoseconds.
    uint64_t end() noexcept
    {
        return tare_checkpoint_end(&timing_);
    }
    // Records nothing.
    void cancel() noexcept
    {
        timing_ = tare_phase_timing();
    }

private:
    tare_phase_timing timing_;
};

struct engine_deleter_ {
    void operator()(tare_operator *op) const noexcept
    {
        tare_operator_release(op);
    }
    void operator()(tare_engine *engine) const noexcept
    {
        tare_engine_release(engine);
    }
    void operator()(tare_checkpoint *recorder) const noexcept
    {
        tare_checkpoint_release(recorder);
    }
    void operator()(tare_engine_snapshot *snapshot) const noexcept
    {
        tare_engine_snapshot_free(snapshot);
    }
};

// Owners of hubs, recorders, operators and engine snapshots.
using unique_engine = std::unique_ptr<tare_engine, engine_deleter_>;
using unique_checkpoint = std::unique_ptr<tare_checkpoint, engine_deleter_>;
using unique_operator = std::unique_ptr<tare_operator, engine_deleter_>;
using unique_engine_snapshot = std::unique_ptr<tare_engine_snapshot, engine_deleter_>;

// Takes a snapshot and owns it. False if that failed.
class snapshot
{
public:
    snapshot() noexcept : snapshot_(tare_snapshot_take(), tare_snapshot_free)
    {
    }
    // Owns what a call such as tare_snapshot_read_program gave.
    explicit snapshot(tare_snapshot *taken) noexcept : snapshot_(taken, tare_snapshot_free)
    {
    }
    explicit operator bool() const noexcept
    {
        return snapshot_ != nullptr;
    }
    // For the C calls that walk it.
    tare_snapshot *get() const noexcept
    {
        return snapshot_.get();
    }
    // Empty on failure.
    std::string text(tare_format format)
    {
        const char *written = tare_snapshot_text(get(), format, nullptr);
        return written ? written : "";
    }

private:
    std::unique_ptr<tare_snapshot, void (*)(tare_snapshot *)> snapshot_;
};

// A stage that ends with its scope. One that an exception leaves adds that to its notes.
class stage_scope
{
public:
    explicit stage_scope(const char *name) noexcept : stage_(tare_stage_begin(name))
    {
    }
    stage_scope(tare_stage parent, const char *name) noexcept
        : stage_(tare_stage_begin_under(parent, name))
    {
    }
    stage_scope(const stage_scope &) = delete;
    stage_scope &operator=(const stage_scope &) = delete;
    ~stage_scope()
    {
        if (open_ && exceptions() > exceptions_)
            tare_stage_add_note(stage_, "left by an exception");
        end();
    }

    void add_items(uint64_t items) noexcept
    {
        items_ += items;
    }
    void end() noexcept
    {
        if (open_)
            tare_stage_end(stage_, items_);
        open_ = false;
    }
    // For the C calls.
    operator tare_stage() const noexcept
    {
        return stage_;
    }

private:
    static int exceptions() noexcept
    {
#if __cplusplus >= 201703L
        return std::uncaught_exceptions();
#else
        return std::uncaught_exception();
#endif
    }

    tare_stage stage_;
    uint64_t items_ = 0;
    int exceptions_ = exceptions();
    bool open_ = true;
};

} // namespace tare

#endif
