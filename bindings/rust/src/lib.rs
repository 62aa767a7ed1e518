#![doc = include_str!("../README.md")]
#![warn(missing_docs)]
#![allow(clippy::declare_interior_mutable_const)] // 1.63 finds these inside thread_local!

#[macro_use]
mod ffi;

mod cells;
pub mod checkpoint;
pub mod device;
pub mod engine;
mod error;
mod family;
mod heap;
mod instruments;
mod ledger;
pub mod snapshot;
mod stage;

pub use checkpoint::Checkpoint;
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use family::{Family, Instrument, Merge, Options};
pub use heap::CountingAllocator;
pub use instruments::*;
pub use ledger::{Ledger, Provenance};
pub use snapshot::{Format, Snapshot};
pub use stage::Stage;

use std::os::raw::c_char;

/// False on a system that libtare does not support, and with the feature `off`. Every call then
/// succeeds and records nothing, but for [`check`].
pub const ENABLED: bool = option_env!("TARE_SWITCHED_OFF").is_none();

calls! {
    fn tare_segment_check() -> bool;
    fn tare_segment_reserve(size_bytes: usize) -> bool;
    fn tare_program_set(name: *const c_char) -> bool;
}

/// Whether other processes can read all that this one records. It also gives the first failure of
/// a call that returns no `Result`, such as a counter with a bad name. Recording goes on
/// regardless, so this is for a warning in the log or a health check.
pub fn check() -> Result<()> {
    error::first_failure()?;
    error::require(unsafe { tare_segment_check() })
}

/// Names the program, unless `TARE_PROGRAM` does. It must come before the first instrument.
pub fn set_program(name: &str) -> Result<()> {
    error::require(unsafe { tare_program_set(ffi::c_text(name).as_ptr()) })
}

/// Sets room aside in the segment, for a program that is about to enter a sandbox.
pub fn reserve(size_bytes: usize) -> Result<()> {
    error::require(unsafe { tare_segment_reserve(size_bytes) })
}
