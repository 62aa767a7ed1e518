//! Snapshots of this process or of others: walk one, or write it as JSON or for Prometheus.
use std::ffi::c_void;
use std::os::raw::c_char;
use std::path::Path;
use std::ptr::{null, null_mut};

use crate::error::{self, Result};
use crate::ffi::{c_path, c_text, owned_text};

#[repr(C)]
struct RawSeries {
    name: *const c_char,
    help: *const c_char,
    kind: u32,
    label_count: usize,
    label_names: [*const c_char; 16],
    label_values: [*const c_char; 16],
    as_unsigned: u64,
    as_signed: i64,
    as_double: f64,
    count: u64,
    sum: u64,
    max: u64,
    bucket_count: usize,
    reserved: [u64; 4],
}

type Raw = *mut c_void;

calls! {
    fn tare_snapshot_take() -> Raw;
    fn tare_snapshot_read_segment(path: *const c_char) -> Raw;
    fn tare_snapshot_read_process(pid: i64) -> Raw;
    fn tare_snapshot_read_program(program: *const c_char) -> Raw;
    fn tare_snapshot_free(snapshot: Raw);
    fn tare_snapshot_text(snapshot: Raw, format: Format, length: *mut usize) -> *const c_char;
    fn tare_snapshot_series(snapshot: Raw, position: usize, series: &mut RawSeries) -> bool;
    fn tare_snapshot_bucket(snapshot: Raw, position: usize, bucket: usize, upper: &mut u64,
                            count: &mut u64) -> bool;
    fn tare_snapshot_double_bucket(snapshot: Raw, position: usize, bucket: usize, upper: &mut f64,
                                   count: &mut u64) -> bool;
    fn tare_snapshot_quantile(snapshot: Raw, position: usize, fraction: f64,
                              value: &mut u64) -> bool;
    fn tare_snapshot_double_quantile(snapshot: Raw, position: usize, fraction: f64,
                                     value: &mut f64) -> bool;
}

/// A way to write a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub enum Format {
    /// What `tare dump --json` prints.
    Json,
    /// `text/plain; version=0.0.4`
    Prometheus,
    /// `application/openmetrics-text; version=1.0.0`
    OpenMetrics,
    /// The same, but gauge histograms have OpenMetrics' own type.
    OpenMetricsNative,
}

/// A copy of what was measured. Taking one never holds up a thread that records.
#[derive(Debug)]
pub struct Snapshot(Raw);

// One thread at a time may use it, so it is not Sync.
unsafe impl Send for Snapshot {}

impl Snapshot {
    fn checked(raw: Raw) -> Result<Self> {
        error::require(!raw.is_null()).map(|()| Self(raw))
    }

    /// Of this process.
    pub fn take() -> Result<Self> {
        Self::checked(unsafe { tare_snapshot_take() })
    }

    /// Of the process of a segment file, live or dead.
    pub fn read_segment(path: impl AsRef<Path>) -> Result<Self> {
        Self::checked(unsafe { tare_snapshot_read_segment(c_path(path.as_ref())?.as_ptr()) })
    }

    /// Of a process in the segment folder.
    pub fn read_process(pid: u32) -> Result<Self> {
        Self::checked(unsafe { tare_snapshot_read_process(pid.into()) })
    }

    /// The sum of a program's processes; `None` stands for this process's program.
    pub fn read_program(program: Option<&str>) -> Result<Self> {
        let program = program.map(c_text);
        let name = program.as_ref().map_or(null(), |name| name.as_ptr());
        Self::checked(unsafe { tare_snapshot_read_program(name) })
    }

    /// The snapshot in that format.
    pub fn text(&self, format: Format) -> Result<String> {
        let text = unsafe { tare_snapshot_text(self.0, format, null_mut()) };
        error::require(!text.is_null()).map(|()| unsafe { owned_text(text) })
    }

    /// Every series.
    pub fn series(&self) -> impl Iterator<Item = Series<'_>> {
        (0..).map_while(move |position| unsafe {
            let mut raw: RawSeries = std::mem::zeroed();
            tare_snapshot_series(self.0, position, &mut raw).then(|| Series {
                name: owned_text(raw.name),
                help: owned_text(raw.help),
                labels: (0..raw.label_count)
                    .map(|i| (owned_text(raw.label_names[i]), owned_text(raw.label_values[i])))
                    .collect(),
                value: value_of(&raw),
                snapshot: self,
                position,
            })
        })
    }

    /// The first series of that name that has these labels among its own.
    pub fn find(&self, name: &str, labels: &[(&str, &str)]) -> Option<Series<'_>> {
        self.series().find(|series| {
            series.name == name
                && labels.iter().all(|(key, value)| series.label(key) == Some(value))
        })
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        unsafe { tare_snapshot_free(self.0) }
    }
}

/// What a series holds, by its instrument. A timer's figures are in nanoseconds, and a maximum is
/// `None` while there is no sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value {
    Counter(u64),
    DoubleCounter(f64),
    Gauge(i64),
    UnsignedGauge(u64),
    DoubleGauge(f64),
    Histogram { count: u64, sum: u64, max: Option<u64> },
    Timer { count: u64, sum: u64, max: Option<u64> },
    GaugeHistogram { count: u64 },
    InFlight { count: u64 },
    DoubleHistogram { count: u64, sum: f64 },
}

fn value_of(raw: &RawSeries) -> Value {
    let (count, sum, max) = (raw.count, raw.sum, (raw.count > 0).then_some(raw.max));
    match raw.kind {
        1 => Value::Counter(raw.as_unsigned),
        2 => Value::DoubleCounter(raw.as_double),
        3 => Value::Gauge(raw.as_signed),
        4 => Value::UnsignedGauge(raw.as_unsigned),
        5 => Value::DoubleGauge(raw.as_double),
        6 => Value::Histogram { count, sum, max },
        7 => Value::Timer { count, sum, max },
        8 => Value::GaugeHistogram { count },
        9 => Value::InFlight { count },
        _ => Value::DoubleHistogram { count, sum: raw.as_double },
    }
}

/// One series of a snapshot.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Series<'a> {
    pub name: String,
    pub help: String,
    /// Names and values, in the alphabetical order of the names.
    pub labels: Vec<(String, String)>,
    pub value: Value,
    snapshot: &'a Snapshot,
    position: usize,
}

type BucketCall<T> = unsafe fn(Raw, usize, usize, &mut T, &mut u64) -> bool;

impl Series<'_> {
    /// The value of one label.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.iter().find(|label| label.0 == name).map(|label| &*label.1)
    }

    /// The nearest-rank quantile of a histogram or timer, from 0 to 1. `None` with no sample.
    pub fn quantile(&self, fraction: f64) -> Option<u64> {
        let mut value = 0;
        unsafe { tare_snapshot_quantile(self.snapshot.0, self.position, fraction, &mut value) }
            .then_some(value)
    }

    /// The same for a double histogram.
    pub fn double_quantile(&self, fraction: f64) -> Option<f64> {
        let (raw, mut value) = (self.snapshot.0, 0.0);
        unsafe { tare_snapshot_double_quantile(raw, self.position, fraction, &mut value) }
            .then_some(value)
    }

    /// Each bucket's greatest value and own count, ascending. A histogram has only those in use.
    pub fn buckets(&self) -> Vec<(u64, u64)> {
        self.buckets_by(tare_snapshot_bucket)
    }

    /// The same for a double histogram.
    pub fn double_buckets(&self) -> Vec<(f64, u64)> {
        self.buckets_by(tare_snapshot_double_bucket)
    }

    fn buckets_by<T: Default>(&self, call: BucketCall<T>) -> Vec<(T, u64)> {
        let read = |bucket| {
            let (mut upper, mut count) = (T::default(), 0);
            unsafe { call(self.snapshot.0, self.position, bucket, &mut upper, &mut count) }
                .then_some((upper, count))
        };
        (0..).map_while(read).collect()
    }
}
