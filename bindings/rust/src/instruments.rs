//! The instruments, each a small value that names one series, and their guards.
#![allow(clippy::should_implement_trait)] // `add` records; it is no operator
use std::os::raw::c_char;
use std::time::Duration;

use crate::cells;
use crate::error::{self, Result};
use crate::family::{sealed, Instrument, Options};
use crate::ffi::{c_text, nanoseconds, CTexts};

/// The C structs `tare_timing` and `tare_request`.
#[derive(Debug)]
#[repr(C)]
struct Begun<const WORDS: usize>([u64; WORDS]);

calls! {
    fn tare_counter_add(counter: Counter, amount: u64);
    fn tare_counter_get(counter: Counter) -> u64;
    fn tare_counter_mirror(counter: Counter, total: u64);
    fn tare_double_counter_add(counter: DoubleCounter, amount: f64);
    fn tare_double_counter_get(counter: DoubleCounter) -> f64;
    fn tare_double_counter_mirror(counter: DoubleCounter, total: f64);
    fn tare_histogram_record(histogram: Histogram, value: u64);
    fn tare_histogram_record_weighted(histogram: Histogram, value: u64, weight: u64);
    fn tare_double_histogram_record(histogram: DoubleHistogram, value: f64);
    fn tare_timer_record(timer: Timer, elapsed_ns: u64);
    fn tare_timer_record_weighted(timer: Timer, elapsed_ns: u64, weight: u64);
    fn tare_timer_begin(timer: Timer) -> Begun<2>;
    fn tare_timer_end(timing: &mut Begun<2>) -> u64;
    fn tare_in_flight_begin(tracker: InFlight) -> Begun<3>;
    fn tare_in_flight_end(request: &mut Begun<3>);
    fn tare_gauge_histogram_observe(histogram: GaugeHistogram, values: *const u64, count: usize);
    fn tare_gauge_histogram_set(histogram: GaugeHistogram, counts: *const u64,
                                count: usize) -> bool;
    fn tare_info_set(name: *const c_char, help: *const c_char, labels: *const *const c_char,
                     values: *const *const c_char, count: usize) -> bool;
}

macro_rules! instruments {
    ($($(#[$doc:meta])* $name:ident = $kind:literal $(, $new:ident)?;)*) => {$(
        $(#[$doc])*
        ///
        /// Copy it freely, between threads too. Dropping it leaves the series as it is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $name(u64);

        impl Instrument for $name {}

        impl sealed::Sealed for $name {
            const KIND: u32 = $kind;

            #[inline]
            fn from_id(id: sealed::Id) -> Self {
                Self(id.0)
            }
        }

        $(impl $name {
            /// The series of that name with no labels, which is made if it is new. If that fails
            /// it records nothing, and [`crate::check`] says why.
            pub fn $new(name: &str, help: &str) -> Self {
                Options::new().family(name, help).with(&[])
            }
        })?
    )*};
}

instruments! {
    /// A total that only rises, and stops at `u64::MAX`.
    Counter = 1, new;
    /// A total of `f64` amounts.
    DoubleCounter = 2, new;
    /// An `i64` that goes up and down, and stops at its limits. It suits many threads.
    Gauge = 3, new;
    /// A `u64` that goes up and down, and stops at its limits.
    UnsignedGauge = 4, new;
    /// An `f64` that goes up and down.
    DoubleGauge = 5, new;
    /// A distribution of `u64` values, with quantiles within 1%.
    Histogram = 6, new;
    /// A histogram of durations, which exports in seconds.
    Timer = 7, new;
    /// The distribution of things that exist now, for heatmaps.
    GaugeHistogram = 8;
    /// The open requests, which readers turn into a histogram of their ages.
    InFlight = 9, new;
    /// A distribution of finite `f64` values.
    DoubleHistogram = 10, new;
}

#[cold]
#[inline(never)]
fn by_call(call: impl FnOnce()) {
    cells::attach();
    call();
}

impl Counter {
    /// Adds to this thread's own part of the total.
    #[inline]
    pub fn add(self, amount: u64) {
        if crate::ENABLED && unsafe { cells::add(self.0, amount) }.is_none() {
            by_call(move || unsafe { tare_counter_add(self, amount) });
        }
    }

    /// Adds 1.
    #[inline]
    pub fn inc(self) {
        self.add(1);
    }

    /// The sum over this process's threads. It takes a lock.
    pub fn get(self) -> u64 {
        unsafe { tare_counter_get(self) }
    }

    /// Follows a total that is kept elsewhere. One that has fallen was started again.
    pub fn mirror(self, total: u64) {
        unsafe { tare_counter_mirror(self, total) }
    }
}

impl DoubleCounter {
    /// An amount that is negative or not finite is left out, and counted in `tare_rejected_total`.
    #[inline]
    pub fn add(self, amount: f64) {
        unsafe { tare_double_counter_add(self, amount) }
    }

    /// The sum over this process's threads. It takes a lock.
    pub fn get(self) -> f64 {
        unsafe { tare_double_counter_get(self) }
    }

    /// As [`Counter::mirror`].
    pub fn mirror(self, total: f64) {
        unsafe { tare_double_counter_mirror(self, total) }
    }
}

macro_rules! gauges {
    ($($name:ident($number:ty): $set:ident, $add:ident, $sub:ident, $get:ident;)*) => {$(
        calls! {
            fn $set(gauge: $name, value: $number);
            fn $add(gauge: $name, amount: $number);
            fn $sub(gauge: $name, amount: $number);
            fn $get(gauge: $name) -> $number;
        }

        impl $name {
            /// Replaces the value.
            #[inline]
            pub fn set(self, value: $number) {
                unsafe { $set(self, value) }
            }

            /// Raises the value, atomically.
            #[inline]
            pub fn add(self, amount: $number) {
                unsafe { $add(self, amount) }
            }

            /// Lowers the value, atomically.
            #[inline]
            pub fn sub(self, amount: $number) {
                unsafe { $sub(self, amount) }
            }

            /// The present value.
            pub fn get(self) -> $number {
                unsafe { $get(self) }
            }
        }
    )*};
}

gauges! {
    Gauge(i64): tare_gauge_set, tare_gauge_add, tare_gauge_sub, tare_gauge_get;
    UnsignedGauge(u64): tare_unsigned_gauge_set, tare_unsigned_gauge_add, tare_unsigned_gauge_sub,
        tare_unsigned_gauge_get;
    DoubleGauge(f64): tare_double_gauge_set, tare_double_gauge_add, tare_double_gauge_sub,
        tare_double_gauge_get;
}

/// Sets a series such as `build_info{version="2.1"}`, which stays 1 when processes are merged.
pub fn set_info(name: &str, help: &str, labels: &[(&str, &str)]) -> Result<()> {
    let (names, values): (Vec<_>, Vec<_>) = labels.iter().copied().unzip();
    let (names, values) = (CTexts::new(&names), CTexts::new(&values));
    let (names, values) = (names.pointers.as_ptr(), values.pointers.as_ptr());
    error::require(unsafe {
        tare_info_set(c_text(name).as_ptr(), c_text(help).as_ptr(), names, values, labels.len())
    })
}

impl Histogram {
    /// One observation.
    #[inline]
    pub fn record(self, value: u64) {
        if crate::ENABLED && unsafe { cells::record(self.0, value) }.is_none() {
            by_call(move || unsafe { tare_histogram_record(self, value) });
        }
    }

    /// As `weight` records of the value.
    pub fn record_weighted(self, value: u64, weight: u64) {
        unsafe { tare_histogram_record_weighted(self, value, weight) }
    }
}

impl DoubleHistogram {
    /// NaN and the infinities are left out, and counted in `tare_rejected_total`.
    #[inline]
    pub fn record(self, value: f64) {
        unsafe { tare_double_histogram_record(self, value) }
    }
}

impl Timer {
    /// One observation.
    #[inline]
    pub fn record(self, elapsed: Duration) {
        let elapsed_ns = nanoseconds(elapsed);
        if crate::ENABLED && unsafe { cells::record(self.0, elapsed_ns) }.is_none() {
            by_call(move || unsafe { tare_timer_record(self, elapsed_ns) });
        }
    }

    /// As `weight` records of the duration.
    pub fn record_weighted(self, elapsed: Duration, weight: u64) {
        unsafe { tare_timer_record_weighted(self, nanoseconds(elapsed), weight) }
    }

    /// Times until the guard is dropped.
    #[inline]
    pub fn begin(self) -> Timing {
        Timing(unsafe { tare_timer_begin(self) })
    }

    /// Times one call.
    #[inline]
    pub fn time<T>(self, work: impl FnOnce() -> T) -> T {
        let _timing = self.begin();
        work()
    }
}

/// Records the time since [`Timer::begin`] when it is dropped. It may cross an `.await`.
#[derive(Debug)]
#[must_use = "a timing ends when it is dropped"]
pub struct Timing(Begun<2>);

impl Timing {
    /// Records now, and gives the time.
    pub fn end(mut self) -> Duration {
        Duration::from_nanos(unsafe { tare_timer_end(&mut self.0) })
    }

    /// Records nothing.
    pub fn discard(self) {
        std::mem::forget(self);
    }
}

impl Drop for Timing {
    #[inline]
    fn drop(&mut self) {
        unsafe { tare_timer_end(&mut self.0) };
    }
}

impl InFlight {
    /// Keeps a request open until the guard is dropped.
    #[inline]
    pub fn begin(self) -> Request {
        Request(unsafe { tare_in_flight_begin(self) })
    }
}

/// An open request. It may cross an `.await`, and a task that is cancelled ends it.
#[derive(Debug)]
#[must_use = "a request ends when it is dropped"]
pub struct Request(Begun<3>);

impl Drop for Request {
    #[inline]
    fn drop(&mut self) {
        unsafe { tare_in_flight_end(&mut self.0) }
    }
}

impl GaugeHistogram {
    /// As [`Counter::new`]. N strictly ascending bounds make N + 1 buckets.
    pub fn new(name: &str, help: &str, bounds: &[u64]) -> Self {
        Options::new().bounds(bounds).family(name, help).with(&[])
    }

    /// Replaces the distribution with that of these values.
    pub fn observe(self, values: &[u64]) {
        unsafe { tare_gauge_histogram_observe(self, values.as_ptr(), values.len()) }
    }

    /// Replaces the distribution. Fails unless there is one count for each bucket.
    pub fn set(self, counts: &[u64]) -> Result<()> {
        let is_set = unsafe { tare_gauge_histogram_set(self, counts.as_ptr(), counts.len()) };
        error::require(is_set || self.0 == 0)
    }
}
