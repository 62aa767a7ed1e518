// Counters, gauges, histograms and timers as C++11 classes, which take string_views.
// Nothing here throws, but for the memory of a name's copy when an instrument is made.
#ifndef TARE_INSTRUMENTS_HPP
#define TARE_INSTRUMENTS_HPP

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <tare/counter.h>
#include <tare/gauge.h>
#include <tare/histogram.h>
#include <tare/timer.h>

namespace tare
{

// Anything with data() and size(), such as a string or a string_view, or else a C string.
// It borrows the bytes.
class text
{
public:
    text(const char *string) noexcept : text_{string, string ? std::strlen(string) : 0}
    {
    }
    template <typename String, typename = decltype(std::declval<const String &>().data())>
    text(const String &string) noexcept : text_{string.data(), string.size()}
    {
    }
    const tare_text &get() const noexcept
    {
        return text_;
    }
    // With a NUL after it. One within it becomes a ?, which no name may hold.
    std::string copy() const
    {
        std::string copied(text_.bytes ? text_.bytes : "", text_.length);
        std::replace(copied.begin(), copied.end(), '\0', '?');
        return copied;
    }

private:
    tare_text text_;
};

// The series of one name, told apart by their labels:
//   tare::family<tare::counter> requests("requests_total", "Requests.", {"method"});
//   requests.with(method).add();
template <typename Instrument> class family
{
public:
    family() = default;
    // `options` gives all but the labels.
    family(text name, text help, std::initializer_list<text> labels = {},
           tare_family_options options = tare_family_options())
    {
        std::vector<std::string> copies;
        std::vector<const char *> names;
        copies.reserve(labels.size());
        for (const text &label : labels) {
            copies.push_back(label.copy());
            names.push_back(copies.back().c_str());
        }
        options.labels = names.data();
        options.label_count = names.size();
        family_ = tare_family_new(Instrument::kind_(), name.copy().c_str(), help.copy().c_str(),
                                  &options);
    }
    // False if its creation failed; see tare_last_error.
    explicit operator bool() const noexcept
    {
        return family_ != nullptr;
    }
    // For the C calls.
    tare_family *get() const noexcept
    {
        return family_;
    }
    // One value for each label. It allocates nothing.
    template <typename... Values> Instrument with(const Values &...values) const noexcept
    {
        const tare_text texts[] = {text(values).get()..., tare_text()};
        return Instrument(typename Instrument::handle_type{
            tare_family_lookup(family_, texts, sizeof...(values))});
    }

private:
    tare_family *family_ = nullptr;
};

// What the instruments below share. Each is a value that converts to and from its C handle.
template <typename Self, typename Handle, tare_kind Kind> class instrument_
{
public:
    using handle_type = Handle;

    instrument_() = default;
    instrument_(Handle handle) noexcept : handle_(handle)
    {
    }
    instrument_(text name, text help, tare_family_options options = tare_family_options())
        : handle_(family<Self>(name, help, {}, options).with())
    {
    }
    operator Handle() const noexcept
    {
        return handle_;
    }
    // False if its creation failed; see tare_last_error.
    explicit operator bool() const noexcept
    {
        return handle_.id != 0;
    }
    static tare_kind kind_() noexcept
    {
        return Kind;
    }

private:
    Handle handle_ = Handle();
};

#define TARE_COUNTER_CLASS_(name, kind, number)                                                    \
    struct name : instrument_<name, tare_##name, kind> {                                           \
        using instrument_::instrument_;                                                            \
        void add(number amount = 1) const noexcept                                                 \
        {                                                                                          \
            tare_##name##_add(*this, amount);                                                      \
        }                                                                                          \
        void mirror(number total) const noexcept                                                   \
        {                                                                                          \
            tare_##name##_mirror(*this, total);                                                    \
        }                                                                                          \
        number get() const noexcept                                                                \
        {                                                                                          \
            return tare_##name##_get(*this);                                                       \
        }                                                                                          \
    }

#define TARE_GAUGE_CLASS_(name, kind, number)                                                      \
    struct name : instrument_<name, tare_##name, kind> {                                           \
        using instrument_::instrument_;                                                            \
        void set(number value) const noexcept                                                      \
        {                                                                                          \
            tare_##name##_set(*this, value);                                                       \
        }                                                                                          \
        void add(number amount = 1) const noexcept                                                 \
        {                                                                                          \
            tare_##name##_add(*this, amount);                                                      \
        }                                                                                          \
        void sub(number amount = 1) const noexcept                                                 \
        {                                                                                          \
            tare_##name##_sub(*this, amount);                                                      \
        }                                                                                          \
        number get() const noexcept                                                                \
        {                                                                                          \
            return tare_##name##_get(*this);                                                       \
        }                                                                                          \
    }

#define TARE_HISTOGRAM_CLASS_(name, kind, number)                                                  \
    struct name : instrument_<name, tare_##name, kind> {                                           \
        using instrument_::instrument_;                                                            \
        void record(number value) const noexcept                                                   \
        {                                                                                          \
            tare_##name##_record(*this, value);                                                    \
        }                                                                                          \
    }

TARE_COUNTER_CLASS_(counter, TARE_KIND_COUNTER, uint64_t);
TARE_COUNTER_CLASS_(double_counter, TARE_KIND_DOUBLE_COUNTER, double);
TARE_GAUGE_CLASS_(gauge, TARE_KIND_GAUGE, int64_t);
TARE_GAUGE_CLASS_(unsigned_gauge, TARE_KIND_UNSIGNED_GAUGE, uint64_t);
TARE_GAUGE_CLASS_(double_gauge, TARE_KIND_DOUBLE_GAUGE, double);
TARE_HISTOGRAM_CLASS_(histogram, TARE_KIND_HISTOGRAM, uint64_t);
TARE_HISTOGRAM_CLASS_(double_histogram, TARE_KIND_DOUBLE_HISTOGRAM, double);
TARE_HISTOGRAM_CLASS_(timer, TARE_KIND_TIMER, uint64_t);

} // namespace tare

#endif
