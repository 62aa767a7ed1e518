//! Time on an accelerator, and copies to and from it. A device's time comes only from that
//! device's own clock, in a receipt; where there is none, the receipt says why.
use std::os::raw::c_char;
use std::time::Duration;

use crate::ffi::{c_text, nanoseconds, Shared};

calls! {
    fn tare_receipt_from_seconds(timing: bool, succeeded: bool, start: f64, end: f64) -> Receipt;
    fn tare_receipt_from_ns(timing: bool, succeeded: bool, start: u64, end: u64) -> Receipt;
    fn tare_device_timer_new(name: *const c_char) -> Shared;
    fn tare_device_timer_release(timer: Shared);
    fn tare_device_timer_record(timer: Shared, receipt: Receipt);
    fn tare_device_timer_read(timer: Shared) -> DeviceExecution;
    fn tare_device_timer_reset(timer: Shared);
    fn tare_copy_meter_new(name: *const c_char) -> Shared;
    fn tare_copy_meter_release(meter: Shared);
    fn tare_copy_meter_record(meter: Shared, bytes: u64, commands: u64);
    fn tare_copy_meter_read(meter: Shared) -> Copies;
    fn tare_copy_meter_reset(meter: Shared);
}

/// What a backend said when it was asked how long an operation took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum Answer {
    #[default]
    None,
    Measured,
    NotRequested,
    BackendUnsupported,
    BackendMeasurementFailed,
    DurationOverflow,
}

impl Receipt {
    /// Of an operation that completed, and took that long by the device's clock.
    pub fn measured(elapsed: Duration) -> Self {
        let elapsed_ns = nanoseconds(elapsed);
        Self { timing: true, succeeded: true, answer: Answer::Measured, elapsed_ns }
    }

    /// From two readings of a device's clock. Times that are reversed, not finite, or both 0 give
    /// [`Answer::BackendMeasurementFailed`].
    pub fn from_seconds(timing: bool, succeeded: bool, start: f64, end: f64) -> Self {
        unsafe { tare_receipt_from_seconds(timing, succeeded, start, end) }
    }

    /// The same for a clock in nanoseconds.
    pub fn from_ns(timing: bool, succeeded: bool, start: u64, end: u64) -> Self {
        unsafe { tare_receipt_from_ns(timing, succeeded, start, end) }
    }
}

figures! {
    /// How one operation on a device ended. The default says that timing was off.
    #[derive(Copy)]
    Receipt {
        /// The program wanted it timed.
        timing: bool,
        /// It is known to have completed.
        succeeded: bool,
        answer: Answer,
        /// With [`Answer::Measured`].
        elapsed_ns: u64,
    }

    /// The samples of one duration.
    #[derive(Copy)]
    Durations { samples: u64, total_ns: u64, max_ns: u64, }

    /// Each receipt counts once, under the first of these five that fits it.
    #[derive(Copy)]
    DeviceExecution {
        /// Timing was off.
        not_requested: u64,
        failed_or_unproven: u64,
        measured: Durations,
        /// The backend answered "not requested".
        not_reported: u64,
        /// It gave a reason, or nothing.
        unavailable: u64,
        /// An `Answer as u64`.
        last_unavailable_reason: u64,
    }

    /// Transfers, and the copy commands that they took.
    #[derive(Copy)]
    Copies {
        samples: u64,
        total_bytes: u64,
        max_bytes: u64,
        total_commands: u64,
        max_commands: u64,
    }
}

/// Declares a probe that is known by its name, and whose figures can be read and reset.
macro_rules! meter {
    ($(#[$doc:meta])* $name:ident -> $figures:ty:
     $new:ident, $release:ident, $read:ident, $reset:ident) => {
        $(#[$doc])*
        /// Dropping it keeps its figures, so that `tare run` finds them at exit.
        #[derive(Debug)]
        pub struct $name(Shared);

        impl $name {
            /// The one of that name, which is made if it is new. If that fails it records nothing,
            /// and [`crate::check`] says why.
            pub fn new(name: &str) -> Self {
                Self(unsafe { $new(c_text(name).as_ptr()) }.noted())
            }

            /// Undoes one `new`. With a name's last, its series go.
            pub fn release(self) {
                unsafe { $release(self.0) }
            }

            /// One instant's figures since the last reset.
            pub fn read(&self) -> $figures {
                unsafe { $read(self.0) }
            }

            /// Clears what `read` gives. Exported series are not reset.
            pub fn reset(&self) {
                unsafe { $reset(self.0) }
            }
        }
    };
}
pub(crate) use meter;

meter! {
    /// The time of a device's operations.
    DeviceTimer -> DeviceExecution: tare_device_timer_new, tare_device_timer_release,
        tare_device_timer_read, tare_device_timer_reset
}

meter! {
    /// The sizes of transfers.
    CopyMeter -> Copies: tare_copy_meter_new, tare_copy_meter_release, tare_copy_meter_read,
        tare_copy_meter_reset
}

impl DeviceTimer {
    /// Call it once for each operation, with its final receipt.
    pub fn record(&self, receipt: Receipt) {
        unsafe { tare_device_timer_record(self.0, receipt) }
    }
}

impl CopyMeter {
    /// One transfer, which took that many copy commands.
    pub fn record(&self, bytes: u64, commands: u64) {
        unsafe { tare_copy_meter_record(self.0, bytes, commands) }
    }
}
