//! The checkpoint recorder: what it costs to capture state from a device and to restore it.
//! Phases may overlap, so they are not added up, and nor is device time added to them.
use std::marker::PhantomData;
use std::os::raw::c_char;
use std::time::Duration;

use crate::device::{meter, Copies, DeviceExecution, Durations, Receipt};
use crate::ffi::{c_text, nanoseconds, Shared};

#[derive(Debug)]
#[repr(C)]
struct RawTiming(Shared, u64, u64);

calls! {
    fn tare_checkpoint_new(name: *const c_char) -> Shared;
    fn tare_checkpoint_release(recorder: Shared);
    fn tare_checkpoint_read(recorder: Shared) -> CheckpointSnapshot;
    fn tare_checkpoint_reset(recorder: Shared);
    fn tare_checkpoint_record_phase(recorder: Shared, operation: Operation, phase: Phase, ns: u64);
    fn tare_checkpoint_record_cache(recorder: Shared, phase: CachePhase, ns: u64);
    fn tare_checkpoint_record_submitted(recorder: Shared, operation: Operation, bytes: u64,
                                        commands: u64);
    fn tare_checkpoint_record_indeterminate(recorder: Shared, operation: Operation, bytes: u64,
                                            commands: u64);
    fn tare_checkpoint_record_receipt(recorder: Shared, operation: Operation, receipt: Receipt);
    fn tare_checkpoint_begin_phase(recorder: Shared, operation: Operation,
                                   phase: Phase) -> RawTiming;
    fn tare_checkpoint_begin_cache(recorder: Shared, phase: CachePhase) -> RawTiming;
    fn tare_checkpoint_end(timing: &mut RawTiming) -> u64;
}

/// The direction of a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum Operation {
    Capture,
    Restore,
}

/// A step that the host takes in an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum Phase {
    PrepareClaim,
    EncodeSubmit,
    FenceRecovery,
    Publication,
}

/// A step in keeping the cache of checkpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum CachePhase {
    Maintenance,
    ReplacementDrop,
    EvictionDrop,
    IndexPublication,
    AbandonedRecovery,
}

figures! {
    /// The figures of captures, or of restores.
    #[derive(Copy)]
    OperationSnapshot {
        /// By `Phase as usize`.
        phases: [Durations; 4],
        submitted_copies: Copies,
        indeterminate_copies: Copies,
        device_execution: DeviceExecution,
    }

    /// A recorder's figures.
    #[derive(Copy)]
    CheckpointSnapshot {
        capture: OperationSnapshot,
        restore: OperationSnapshot,
        /// By `CachePhase as usize`.
        cache: [Durations; 5],
    }
}

meter! {
    /// A recorder of checkpoints.
    Checkpoint -> CheckpointSnapshot: tare_checkpoint_new, tare_checkpoint_release,
        tare_checkpoint_read, tare_checkpoint_reset
}

impl Checkpoint {
    /// Times a phase until the guard is dropped.
    pub fn begin_phase(&self, operation: Operation, phase: Phase) -> PhaseTiming<'_> {
        PhaseTiming(unsafe { tare_checkpoint_begin_phase(self.0, operation, phase) }, PhantomData)
    }

    /// The same for a phase of the cache.
    pub fn begin_cache(&self, phase: CachePhase) -> PhaseTiming<'_> {
        PhaseTiming(unsafe { tare_checkpoint_begin_cache(self.0, phase) }, PhantomData)
    }

    /// One sample of a phase that was timed elsewhere.
    pub fn record_phase(&self, operation: Operation, phase: Phase, elapsed: Duration) {
        unsafe { tare_checkpoint_record_phase(self.0, operation, phase, nanoseconds(elapsed)) }
    }

    /// The same for a phase of the cache.
    pub fn record_cache(&self, phase: CachePhase, elapsed: Duration) {
        unsafe { tare_checkpoint_record_cache(self.0, phase, nanoseconds(elapsed)) }
    }

    /// A transfer whose copies the device accepted.
    pub fn record_submitted(&self, operation: Operation, bytes: u64, commands: u64) {
        unsafe { tare_checkpoint_record_submitted(self.0, operation, bytes, commands) }
    }

    /// A transfer for which that is not known.
    pub fn record_indeterminate(&self, operation: Operation, bytes: u64, commands: u64) {
        unsafe { tare_checkpoint_record_indeterminate(self.0, operation, bytes, commands) }
    }

    /// Call it once for each transfer, with its final receipt.
    pub fn record_receipt(&self, operation: Operation, receipt: Receipt) {
        unsafe { tare_checkpoint_record_receipt(self.0, operation, receipt) }
    }
}

/// Records a phase's time when it is dropped. It may cross an `.await`. It borrows the recorder,
/// which therefore can't be released under it.
#[derive(Debug)]
#[must_use = "a phase ends when it is dropped"]
pub struct PhaseTiming<'a>(RawTiming, PhantomData<&'a Checkpoint>);

impl PhaseTiming<'_> {
    /// Records now, and gives the time.
    pub fn end(mut self) -> Duration {
        Duration::from_nanos(unsafe { tare_checkpoint_end(&mut self.0) })
    }

    /// Records nothing.
    pub fn discard(self) {
        std::mem::forget(self);
    }
}

impl Drop for PhaseTiming<'_> {
    fn drop(&mut self) {
        unsafe { tare_checkpoint_end(&mut self.0) };
    }
}
