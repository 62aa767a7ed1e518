//! Stages: what the whole process spends between a begin and an end.
use std::os::raw::c_char;

use crate::ffi::c_text;
use crate::{error, heap, Timer};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
struct Run(u64);

calls! {
    fn tare_stage_begin_under(parent: Run, name: *const c_char) -> Run;
    fn tare_stage_end(run: Run, items: u64) -> bool;
    fn tare_stage_set_items(run: Run, items: u64) -> bool;
    fn tare_stage_set_output(run: Run, bytes: u64) -> bool;
    fn tare_stage_add_note(run: Run, note: *const c_char) -> bool;
    fn tare_stage_watch(run: Run, timer: Timer) -> bool;
    fn tare_stage_set_heap(run: Run, figure: u32, value: u64) -> bool;
    fn tare_stage_allow_peak_reset(allowed: bool);
}

/// One run of a stage, which ends when it is dropped. It belongs to no thread, so it may cross an
/// `.await`, and it nests only through [`Stage::child`]. Runs of one name add up.
///
/// Where a call fails, [`crate::check`] says why.
#[derive(Debug)]
#[must_use = "a stage ends when it is dropped"]
pub struct Stage(Run);

impl Stage {
    /// Begins a run that is nested in nothing. The name has no dot or control character.
    pub fn begin(name: &str) -> Self {
        Self::begin_under(Run(0), name)
    }

    /// Begins a run named `outer/name`, which may outlive this one.
    pub fn child(&self, name: &str) -> Self {
        match self.0 {
            Run(0) => Self(Run(0)),
            parent => Self::begin_under(parent, name),
        }
    }

    fn begin_under(parent: Run, name: &str) -> Self {
        let run =
            heap::uncounted(|| unsafe { tare_stage_begin_under(parent, c_text(name).as_ptr()) });
        error::note(run.0 != 0);
        if run.0 != 0 {
            heap::begin_run(run.0);
        }
        Self(run)
    }

    /// Ends the run, which handled that many things.
    pub fn end(self, items: u64) {
        self.set_items(items);
    }

    /// How many things the run has handled; without them it has no rates.
    pub fn set_items(&self, items: u64) {
        error::note(unsafe { tare_stage_set_items(self.0, items) });
    }

    /// The size of what the run produced.
    pub fn set_output(&self, bytes: u64) {
        error::note(unsafe { tare_stage_set_output(self.0, bytes) });
    }

    /// Adds to the notes of the stage's name, unless they hold that text already.
    pub fn note(&self, note: &str) {
        let add = || unsafe { tare_stage_add_note(self.0, c_text(note).as_ptr()) };
        error::note(heap::uncounted(add));
    }

    /// Makes the timer the run's hot operation: what it records from now until the end.
    pub fn watch(&self, timer: Timer) {
        error::note(unsafe { tare_stage_watch(self.0, timer) });
    }

    /// Lets stages reset the kernel's RSS high-water mark, so that each has a peak of its own.
    /// That also lowers the peak that `getrusage` gives. `tare run` turns it on.
    pub fn allow_peak_reset(allowed: bool) {
        unsafe { tare_stage_allow_peak_reset(allowed) }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let run = self.0;
        if run.0 == 0 {
            return;
        }
        if let Some(heap) = heap::end_run(run.0) {
            // In the order of tare_heap_figure.
            let values = [heap.allocs, heap.alloc_bytes, heap.held_bytes, heap.peak_bytes];
            for (figure, value) in (0..).zip(values) {
                unsafe { tare_stage_set_heap(run, figure, value) };
            }
        }
        error::note(unsafe { tare_stage_end(run, 0) });
    }
}
