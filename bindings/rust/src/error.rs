//! Errors, and the first failure of the calls that return none.
use std::os::raw::c_char;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

calls! {
    fn tare_last_error() -> *const c_char;
    fn tare_last_error_code() -> u32;
}

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What failed and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad argument, or a call out of order.
    Invalid,
    /// The name is in use for something else.
    Conflict,
    /// Past one of the library's stated limits.
    Limit,
    /// Memory ran out.
    NoMemory,
    /// Called from a signal handler that interrupted the library.
    Interrupted,
    /// A segment is missing, full, damaged or out of reach.
    Segment,
    /// There is no such process or series.
    NotFound,
    /// A file or a stream could not be used.
    System,
    /// This build records nothing; see [`crate::ENABLED`].
    SwitchedOff,
}

impl Error {
    /// Its sort.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    fn last() -> Self {
        use ErrorKind::*;
        let kinds = [Invalid, Invalid, Conflict, Limit, NoMemory, Interrupted, Segment, NotFound];
        let kind = *kinds.get(unsafe { tare_last_error_code() } as usize).unwrap_or(&System);
        Self { kind, message: unsafe { crate::ffi::owned_text(tare_last_error()) } }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(io::ErrorKind::Other, error)
    }
}

static FIRST_FAILURE: Mutex<Option<Error>> = Mutex::new(None);

/// The outcome of the call that this thread has just made.
pub(crate) fn require(succeeded: bool) -> Result<()> {
    if succeeded || !crate::ENABLED {
        return Ok(());
    }
    Err(Error::last())
}

/// As `require`, but keeps the failure for `check`.
#[inline]
pub(crate) fn note(succeeded: bool) {
    if !succeeded && crate::ENABLED {
        keep(Error::last);
    }
}

/// Only the first failure allocates or locks, since one may recur on a hot path.
#[cold]
pub(crate) fn keep(error: impl FnOnce() -> Error) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if !HAS_FAILED.load(Relaxed) {
        FIRST_FAILURE.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(error);
        HAS_FAILED.store(true, Relaxed);
    }
}

pub(crate) fn first_failure() -> Result<()> {
    if !crate::ENABLED {
        let reason = "tare is switched off and records nothing: it needs Linux on x86-64 or \
                      arm64, without the feature \"off\"";
        return Err(Error::new(ErrorKind::SwitchedOff, reason));
    }
    FIRST_FAILURE.lock().unwrap_or_else(PoisonError::into_inner).clone().map_or(Ok(()), Err)
}
