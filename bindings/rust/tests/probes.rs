//! The engine, checkpoint and device probes. Every figure differs, so a field out of place shows.
#![cfg(not(feature = "off"))]
use std::time::Duration;

use tare::{checkpoint::*, device::*, engine::*, Format, Snapshot};

fn is_exported(name: &str) -> bool {
    Snapshot::take().unwrap().text(Format::Prometheus).unwrap().contains(name)
}

#[test]
fn an_engine_reads_back() {
    let engine = Engine::new("sql");
    let backend = Backend::new("rocm").unwrap();
    let scan = engine.operator("Scan", backend);
    scan.record_batch(2, 3, Duration::from_nanos(4));
    scan.record_transfer(5, 6);
    scan.set_memory(7);
    engine.tier_set(Tier::Disk, 10);
    engine.tier_sub(Tier::Disk, 2);
    engine.tier_set_capacity(Tier::Disk, 11);
    engine.record_demotion(12);
    engine.record_promotion(13);
    let node =
        PlanNode { depth: 0, name: "Scan", backend, detail: Some("t"), runs_as: Some(&scan) };
    engine.set_plan(&[node, PlanNode { depth: 1, name: "File", ..Default::default() }]).unwrap();
    assert!(engine.set_plan(&[PlanNode { depth: 4096, ..node }]).is_err());
    assert!(Backend::new("No Good").is_err());

    let all = engine.snapshot().unwrap();
    let op = scan.read();
    assert_eq!((&all.operators[0], &*op.name, &*op.backend.name()), (&op, "Scan", "rocm"));
    assert_eq!([op.batches, op.rows_in, op.rows_out, op.elapsed_ns], [1, 2, 3, 4]);
    assert_eq!([op.bytes_h2d, op.bytes_d2h, op.memory_bytes], [5, 6, 7]);
    assert_eq!(all.tiers[2], TierSnapshot { bytes: 8, peak_bytes: 10, capacity_bytes: 11 });
    assert_eq!((all.spill.spilled_bytes, all.spill.reloaded_bytes), (12, 13));
    let plan: Vec<_> = all.plan.iter().map(|at| (at.depth, &*at.detail, at.operator_id)).collect();
    assert_eq!(plan, [(0, "t", Some(0)), (1, "", None)]);
}

#[test]
fn only_a_release_ends_a_probe() {
    Engine::new("dropped_hub").record_demotion(1);
    let released = Engine::new("released_hub");
    let operator = released.operator("Sort", Backend::CPU);
    released.release();
    operator.record_batch(1, 1, Duration::ZERO);
    assert!(is_exported("released_hub"));
    drop(operator);
    assert!(is_exported("dropped_hub") && !is_exported("released_hub"));
}

#[test]
fn a_checkpoint_reads_back() {
    let recorder = Checkpoint::new("kv");
    let took = recorder.begin_phase(Operation::Restore, Phase::Publication).end();
    recorder.begin_cache(CachePhase::Maintenance).discard();
    recorder.record_cache(CachePhase::AbandonedRecovery, Duration::from_nanos(9));
    recorder.record_indeterminate(Operation::Restore, 100, 2);
    recorder.record_receipt(Operation::Capture, Receipt::from_ns(true, true, 10, 15));
    let all = recorder.read();
    let once = |ns| Durations { samples: 1, total_ns: ns, max_ns: ns };
    assert_eq!(all.restore.phases[3], once(took.as_nanos() as u64));
    assert_eq!((all.cache[0].samples, all.cache[4]), (0, once(9)));
    assert_eq!(all.restore.indeterminate_copies.total_bytes, 100);
    assert_eq!(all.capture.device_execution.measured, once(5));
    recorder.reset();
    assert_eq!(recorder.read(), CheckpointSnapshot::default());
}

#[test]
fn device_meters_read_back() {
    let (timer, meter) = (DeviceTimer::new("gpu"), CopyMeter::new("upload"));
    timer.record(Receipt::measured(Duration::from_nanos(3)));
    timer.record(Receipt::from_seconds(true, true, 2.0, 1.0));
    meter.record(64, 2);
    assert_eq!((timer.read().measured.total_ns, timer.read().unavailable), (3, 1));
    assert_eq!(timer.read().last_unavailable_reason, Answer::BackendMeasurementFailed as u64);
    assert_eq!((meter.read().max_bytes, meter.read().total_commands), (64, 2));
}
