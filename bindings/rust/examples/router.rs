//! An async router's open requests, by route and age. No task samples them: `tare top` and
//! `tare serve` work the ages out, so a stuck request shows even if the runtime hangs.
use std::time::Duration;

use tare::{Counter, Family, Format, InFlight, Options, Snapshot, Timer};

#[derive(Clone, Copy)]
struct Metrics {
    open: Family<InFlight>,
    latency: Family<Timer>,
    answered: Family<Counter>,
}

async fn handle(metrics: Metrics, route: &str, upstream_takes: Duration) {
    let _request = metrics.open.with(&[route]).begin();
    let _timing = metrics.latency.with(&[route]).begin();
    tokio::time::sleep(upstream_takes).await;
    metrics.answered.with(&[route, "200"]).inc();
}

fn main() -> std::io::Result<()> {
    let ages = Options::new().labels(&["route"]).bounds(&[1, 5, 30, 300]);
    let metrics = Metrics {
        open: ages.try_family("open_requests", "Requests by age.")?,
        latency: Family::new("request_seconds", "Time to answer.", &["route"]),
        answered: Family::new("answers_total", "Answers sent.", &["route", "status"]),
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_time().build()?;
    runtime.block_on(async {
        tokio::spawn(handle(metrics, "/generate", Duration::from_secs(3600))); // stuck
        for _ in 0..60 {
            tokio::spawn(handle(metrics, "/health", Duration::from_millis(20))).await?;
        }
        print!("{}", Snapshot::take()?.text(Format::Prometheus)?);
        Ok(())
    })
}
