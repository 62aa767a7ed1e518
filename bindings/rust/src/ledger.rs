//! A program's own ledger: its stages with their provenance, written without the tool.
use std::ffi::{c_void, CString};
use std::os::raw::{c_char, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

use crate::error::{self, Error, ErrorKind, Result};
use crate::ffi::{c_path, c_text, owned_text};

#[repr(C)]
struct RawProvenance {
    profile: *const c_char,
    machine: *const c_char,
    corpus: *const c_char,
    commit: *const c_char,
    dirty: bool,
    require_measured: bool,
    reserved: [u64; 4],
}

calls! {
    fn tare_ledger_new(provenance: &RawProvenance) -> *mut c_void;
    fn tare_ledger_free(ledger: *mut c_void);
    fn tare_ledger_write_json(ledger: *mut c_void, stream: *mut c_void) -> bool;
    fn tare_ledger_write_text(ledger: *mut c_void, stream: *mut c_void) -> bool;
    fn open_memstream(text: *mut *mut c_char, length: *mut usize) -> *mut c_void;
    fn fclose(stream: *mut c_void) -> c_int;
    fn free(block: *mut c_void);
}

/// Where a ledger's figures came from. Leave out what is not known, with `..Default::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Provenance<'a> {
    /// The name of this size or kind of run, such as "1m".
    pub profile: Option<&'a str>,
    /// A label for the machine, which the record calls `box`.
    pub machine: Option<&'a str>,
    /// The input, a file or a folder.
    pub corpus: Option<&'a Path>,
    /// Without it, git is asked.
    pub commit: Option<&'a str>,
    /// Goes with `commit`.
    pub dirty: bool,
    /// Fail unless the ledger is stamped `measured`, which takes a machine and a corpus.
    pub require_measured: bool,
}

/// The process's stages, as a table or as a record.
#[derive(Debug)]
pub struct Ledger(*mut c_void);

// One thread at a time may use it, so it is not Sync.
unsafe impl Send for Ledger {}

impl Ledger {
    /// Call it before the work: it reads the whole corpus for its SHA-256, then takes the time.
    pub fn new(provenance: &Provenance) -> Result<Self> {
        let pointer = |text: &Option<CString>| text.as_ref().map_or(null(), |text| text.as_ptr());
        let texts = [provenance.profile, provenance.machine, provenance.commit];
        let [profile, machine, commit] = texts.map(|text| text.map(c_text));
        let corpus = provenance.corpus.map(c_path).transpose()?;
        let raw = RawProvenance {
            profile: pointer(&profile),
            machine: pointer(&machine),
            corpus: pointer(&corpus),
            commit: pointer(&commit),
            dirty: provenance.dirty,
            require_measured: provenance.require_measured,
            reserved: [0; 4],
        };
        let ledger = unsafe { tare_ledger_new(&raw) };
        error::require(!ledger.is_null()).map(|()| Self(ledger))
    }

    /// The stages as they stand, as a record that `tare report`, `judge` and `convert` read.
    pub fn json(&self) -> Result<String> {
        self.written_by(tare_ledger_write_json)
    }

    /// The table that `tare run` would print.
    pub fn text(&self) -> Result<String> {
        self.written_by(tare_ledger_write_text)
    }

    fn written_by(&self, write: unsafe fn(*mut c_void, *mut c_void) -> bool) -> Result<String> {
        let (mut text, mut length) = (null_mut(), 0);
        // The stream keeps both addresses, and leaves its text there for us to free.
        unsafe {
            let stream = open_memstream(&mut text, &mut length);
            if stream.is_null() && crate::ENABLED {
                return Err(Error::new(ErrorKind::NoMemory, "out of memory"));
            }
            let written = error::require(write(self.0, stream));
            fclose(stream);
            let copy = owned_text(text);
            free(text.cast());
            written.map(|()| copy)
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        unsafe { tare_ledger_free(self.0) }
    }
}
