#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::LocalKey;

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, SharedString, Unit};
pub use tare::check;
use tare::{Instrument, Options};

/// Makes tare the global recorder.
pub fn install() -> Result<(), metrics::SetRecorderError<Recorder>> {
    Recorder::default().install()
}

/// The recorder, for setting buckets or for wrapping in layers.
#[derive(Debug, Default)]
pub struct Recorder {
    buckets: Vec<(String, Vec<f64>)>,
}

/// What is known of a name. As tare's families are, it is the whole process's.
#[derive(Default)]
struct Known {
    help: String,
    label_keys: Option<Vec<String>>,
}

static NAMES: Mutex<BTreeMap<String, Known>> = Mutex::new(BTreeMap::new());

/// The macros register on every use. Each thread keeps its own handles, so that threads share
/// neither a lock nor a reference count, and forgets them all at this many.
const CACHE_LIMIT: usize = 1 << 15;
type Cache<T> = RefCell<HashMap<Key, T>>;

thread_local! {
    static COUNTERS: Cache<Counter> = Cache::default();
    static GAUGES: Cache<Gauge> = Cache::default();
    static HISTOGRAMS: Cache<Histogram> = Cache::default();
}

fn cached<T: Clone>(cache: &'static LocalKey<Cache<T>>, key: &Key, make: impl Fn() -> T) -> T {
    let find_or_make = |cache: &Cache<T>| {
        let mut cache = cache.try_borrow_mut().ok()?;
        if let Some(handle) = cache.get(key) {
            return Some(handle.clone());
        }
        if cache.len() == CACHE_LIMIT {
            cache.clear();
        }
        Some(cache.entry(key.clone()).or_insert_with(&make).clone())
    };
    // A thread that is ending has no cache.
    cache.try_with(find_or_make).ok().flatten().unwrap_or_else(make)
}

fn valid_name(name: &str, also_allowed: char) -> String {
    let start = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    start.to_owned() + &name.replace(|c: char| !c.is_ascii_alphanumeric() && c != also_allowed, "_")
}

fn describe(name: KeyName, help: SharedString) {
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.entry(valid_name(name.as_str(), ':')).or_default().help = help.to_string();
}

fn series<T: Instrument>(key: &Key, bounds: &[f64]) -> Arc<Handle<T>> {
    let labels: BTreeMap<_, _> =
        key.labels().map(|label| (valid_name(label.key(), '_'), label.value())).collect();
    let mut name = valid_name(key.name(), ':');
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = names.entry(name.clone()).or_default();
    let first_keys = known.label_keys.get_or_insert_with(|| labels.keys().cloned().collect());
    let mut keys: Vec<_> = first_keys.iter().map(String::as_str).collect();
    if labels.keys().any(|key| !first_keys.contains(key)) {
        keys = labels.keys().map(String::as_str).collect();
        name = format!("{name}_by_{}", keys.join("_"));
    }
    let values: Vec<_> = keys.iter().map(|key| labels.get(*key).copied().unwrap_or("")).collect();
    let options = Options::new().labels(&keys).double_bounds(bounds).exact_name();
    Arc::new(Handle(options.family(&name, &known.help).with(&values)))
}

impl Recorder {
    /// Gives these bounds to the histograms whose names end so. The first match holds.
    #[must_use]
    pub fn buckets(mut self, name_ends_with: &str, bounds: &[f64]) -> Self {
        self.buckets.push((name_ends_with.to_owned(), bounds.to_vec()));
        self
    }

    /// Makes it the global recorder.
    pub fn install(self) -> Result<(), metrics::SetRecorderError<Self>> {
        metrics::set_global_recorder(self)
    }
}

impl metrics::Recorder for Recorder {
    fn describe_counter(&self, name: KeyName, _: Option<Unit>, help: SharedString) {
        describe(name, help);
    }

    fn describe_gauge(&self, name: KeyName, _: Option<Unit>, help: SharedString) {
        describe(name, help);
    }

    fn describe_histogram(&self, name: KeyName, _: Option<Unit>, help: SharedString) {
        describe(name, help);
    }

    fn register_counter(&self, key: &Key, _: &Metadata) -> Counter {
        cached(&COUNTERS, key, || Counter::from_arc(series::<tare::Counter>(key, &[])))
    }

    fn register_gauge(&self, key: &Key, _: &Metadata) -> Gauge {
        cached(&GAUGES, key, || Gauge::from_arc(series::<tare::DoubleGauge>(key, &[])))
    }

    fn register_histogram(&self, key: &Key, _: &Metadata) -> Histogram {
        cached(&HISTOGRAMS, key, || {
            let rule = self.buckets.iter().find(|rule| key.name().ends_with(&rule.0));
            let bounds = rule.map_or(&[][..], |rule| &rule.1);
            Histogram::from_arc(series::<tare::DoubleHistogram>(key, bounds))
        })
    }
}

struct Handle<T>(T);

impl metrics::CounterFn for Handle<tare::Counter> {
    fn increment(&self, amount: u64) {
        self.0.add(amount);
    }

    /// Raises the counter to at least the total. A lower one is stale, not a restart.
    fn absolute(&self, total: u64) {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        self.0.add(total.saturating_sub(self.0.get()));
    }
}

impl metrics::GaugeFn for Handle<tare::DoubleGauge> {
    fn increment(&self, amount: f64) {
        self.0.add(amount);
    }

    fn decrement(&self, amount: f64) {
        self.0.sub(amount);
    }

    fn set(&self, value: f64) {
        self.0.set(value);
    }
}

impl metrics::HistogramFn for Handle<tare::DoubleHistogram> {
    fn record(&self, value: f64) {
        self.0.record(value);
    }
}
