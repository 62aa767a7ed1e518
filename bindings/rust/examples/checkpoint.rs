//! A model's checkpoints, phase by phase. A vector stands for the device's memory.
use tare::checkpoint::{CachePhase, Operation::Capture, Phase};
use tare::device::Receipt;
use tare::Checkpoint;

fn capture(recorder: &Checkpoint, state: &[u8], cache: &mut Vec<Vec<u8>>) {
    let claiming = recorder.begin_phase(Capture, Phase::PrepareClaim);
    let mut copy = Vec::with_capacity(state.len());
    claiming.end();

    let submitting = recorder.begin_phase(Capture, Phase::EncodeSubmit);
    copy.extend_from_slice(state);
    submitting.end();
    recorder.record_submitted(Capture, state.len() as u64, 1);
    // With a device's clock this is Receipt::from_ns. Without one, its time is absent, not 0.
    recorder.record_receipt(Capture, Receipt { succeeded: true, ..Default::default() });

    if cache.len() == 4 {
        let _evicting = recorder.begin_cache(CachePhase::EvictionDrop);
        cache.remove(0);
    }
    let _publishing = recorder.begin_phase(Capture, Phase::Publication);
    cache.push(copy);
}

fn main() {
    let recorder = Checkpoint::new("kv_cache");
    let mut cache = Vec::new();
    for step in 0..10 {
        capture(&recorder, &vec![step; 1 << 20], &mut cache);
    }
    let figures = recorder.read();
    println!("submit: {:?}", figures.capture.phases[Phase::EncodeSubmit as usize]);
    println!("evict: {:?}", figures.cache[CachePhase::EvictionDrop as usize]);
    println!("copies: {:?}", figures.capture.submitted_copies);
}
