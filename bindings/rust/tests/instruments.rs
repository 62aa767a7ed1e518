//! Instruments, families and guards, read back through snapshots.
#![cfg(not(feature = "off"))]
use std::{thread, time::Duration};

use tare::{snapshot::Value, *};

fn value(name: &str) -> Value {
    Snapshot::take().unwrap().find(name, &[]).unwrap().value
}

#[test]
fn counters_add_up_over_threads_and_saturate() {
    let counter = Counter::new("rows_total", "Rows read.");
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..50_000).for_each(|_| counter.inc()));
        }
    });
    assert_eq!(value("rows_total"), Value::Counter(200_000));
    [1, u64::MAX, 5].into_iter().for_each(|amount| counter.add(amount));
    assert_eq!(counter.get(), u64::MAX);
}

#[test]
fn inline_records_fill_the_buckets_that_the_library_does() {
    for (name, bounds) in [("plain", &[][..]), ("bounded", &[10, 1000, 1001, 77_777][..])] {
        let family = Options::new().labels(&["by"]).bounds(bounds).family::<Histogram>(name, "");
        let (inline, called) = (family.with(&["inline"]), family.with(&["call"]));
        let mut state = 1u64;
        for i in 0..200_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let sample = state >> (24 + i % 40);
            inline.record(sample);
            called.record_weighted(sample, 1);
        }
        let snapshot = Snapshot::take().unwrap();
        let [inline, called] = ["inline", "call"].map(|by| snapshot.find(name, &[("by", by)]));
        let (inline, called) = (inline.unwrap(), called.unwrap());
        assert!(matches!(inline.value, Value::Histogram { count: 200_000, .. }));
        assert!(inline.buckets().len() > 1000);
        assert_eq!((inline.value, inline.buckets()), (called.value, called.buckets()));
    }
}

#[test]
fn every_kind_reads_back() {
    DoubleCounter::new("cost_total", "").add(1.5);
    Gauge::new("depth", "").sub(3);
    UnsignedGauge::new("free", "").set(u64::MAX);
    DoubleGauge::new("ratio", "").add(0.25);
    GaugeHistogram::new("sizes", "", &[1, 10]).observe(&[1, 5, 50]);
    DoubleHistogram::new("score", "").record(-2.5);
    Timer::new("wait_seconds", "").record(Duration::from_nanos(70));
    Timer::new("idle_seconds", "").begin().discard();
    set_info("build_info", "", &[("version", "2.1")]).unwrap();
    assert_eq!(value("cost_total"), Value::DoubleCounter(1.5));
    assert_eq!(value("depth"), Value::Gauge(-3));
    assert_eq!(value("free"), Value::UnsignedGauge(u64::MAX));
    assert_eq!(value("ratio"), Value::DoubleGauge(0.25));
    assert_eq!(value("sizes"), Value::GaugeHistogram { count: 3 });
    assert_eq!(value("score"), Value::DoubleHistogram { count: 1, sum: -2.5 });
    assert_eq!(value("wait_seconds"), Value::Timer { count: 1, sum: 70, max: Some(70) });
    assert_eq!(value("idle_seconds"), Value::Timer { count: 0, sum: 0, max: None });
    let snapshot = Snapshot::read_process(std::process::id()).unwrap();
    assert_eq!(snapshot.find("wait_seconds", &[]).unwrap().quantile(0.5), Some(70));
    assert_eq!(snapshot.find("idle_seconds", &[]).unwrap().quantile(0.5), None);
    assert_eq!(snapshot.find("score", &[]).unwrap().double_quantile(1.0), Some(-2.5));
    assert!(snapshot.text(Format::Prometheus).unwrap().contains("version=\"2.1\"} 1"));
}

#[test]
fn a_removed_series_takes_no_more_records() {
    let family = Family::<Counter>::new("hits_total", "", &["key"]);
    let old = family.with(&[&"abc"[..1]]);
    (0..3).for_each(|_| old.inc());
    assert!(family.remove(&["a"]) && !family.remove(&["a"]));
    let new = family.with(&["b\0"]);
    (0..3).for_each(|_| (new.inc(), old.inc()).0);
    assert_eq!((old.get(), new.get()), (0, 3));
    family.with(&[""]).inc();
    assert_eq!(family.retain(&[["b\0"]]), Ok(1));
    assert_eq!(family.label_values(), [["b\u{fffd}"]]);
}

#[test]
fn guards_end_on_another_thread() {
    let request = InFlight::new("open", "").begin();
    let timing = Timer::new("open_seconds", "").begin();
    assert_eq!(value("open"), Value::InFlight { count: 1 });
    let elapsed = thread::spawn(move || (drop(request), timing.end()).1).join().unwrap();
    let sum = elapsed.as_nanos() as u64;
    assert_eq!(value("open"), Value::InFlight { count: 0 });
    assert_eq!(value("open_seconds"), Value::Timer { count: 1, sum, max: Some(sum) });
}

#[test]
fn a_stage_has_no_heap_figures_without_the_allocator() {
    let ledger = Ledger::new(&Provenance { commit: Some("abc"), ..Default::default() }).unwrap();
    Stage::begin("load").end(7);
    let record = ledger.json().unwrap();
    assert!(
        record.contains("stage.load.wall") && !record.contains("stage.load.allocs"),
        "{record}"
    );
}

#[test]
fn mistakes_record_nothing_and_are_named() {
    assert_eq!(check(), Ok(()));
    let family = Family::<Counter>::new("pairs_total", "", &["a", "b"]);
    family.with(&["x"; 40]).inc();
    Counter::new("no spaces", "").inc();
    assert_eq!(check().unwrap_err().to_string(), "pairs_total takes 2 label values, not 40");
    assert!(family.label_values().is_empty());
    let conflict = Options::new().try_family::<Gauge>("pairs_total", "").unwrap_err();
    assert_eq!(conflict.kind(), ErrorKind::Conflict);
    assert!(Snapshot::read_segment("absent").is_err());
    assert!(Ledger::new(&Provenance { require_measured: true, ..Default::default() }).is_err());
}
