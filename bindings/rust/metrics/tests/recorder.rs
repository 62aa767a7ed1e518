//! The macros of `metrics`, read back from tare.
use metrics::{counter, describe_counter, gauge, histogram};
use tare::{snapshot::Value, Format, Snapshot};

#[test]
fn the_macros_reach_tare() {
    tare_metrics::Recorder::default().buckets("seconds", &[0.1, 1.0]).install().unwrap();
    describe_counter!("http.hits", "Hits served.");
    counter!("http.hits", "a" => "1", "b.c" => "2").increment(1);
    let elsewhere = || counter!("http.hits", "b.c" => "2", "a" => "1").increment(2);
    std::thread::spawn(elsewhere).join().unwrap();
    counter!("http.hits", "a" => "fewer").increment(4);
    counter!("http.hits", "z" => "more").increment(5);
    [10, 7, 12].into_iter().for_each(|total| counter!("mirrored").absolute(total));
    gauge!("depth").set(5.0);
    gauge!("depth").decrement(1.5);
    histogram!("wait.seconds").record_many(0.25, 2);

    let snapshot = Snapshot::take().unwrap();
    let value = |name, labels: &[_]| snapshot.find(name, labels).unwrap().value;
    assert_eq!(value("http_hits", &[("a", "1"), ("b_c", "2")]), Value::Counter(3));
    assert_eq!(value("http_hits", &[("a", "fewer")]), Value::Counter(4));
    assert_eq!(value("http_hits_by_z", &[]), Value::Counter(5));
    assert_eq!(value("mirrored", &[]), Value::Counter(12));
    assert_eq!(value("depth", &[]), Value::DoubleGauge(3.5));
    assert_eq!(value("wait_seconds", &[]), Value::DoubleHistogram { count: 2, sum: 0.5 });
    let page = snapshot.text(Format::Prometheus).unwrap();
    assert!(
        page.contains("# HELP http_hits Hits served.") && page.contains("le=\"0.1\""),
        "{page}"
    );

    assert_eq!(tare_metrics::check(), Ok(()));
    gauge!("mirrored").set(1.0);
    assert!(tare_metrics::check().unwrap_err().to_string().contains("mirrored"));
}
