//! What every call into libtare shares.
//!
//! The `unsafe` calls of this crate rest on three facts of the C interface: every call takes the
//! null or 0 of a failed creation, copies the texts and arrays that it keeps, and may be made from
//! any thread. A comment marks each place that needs more than that.
use std::ffi::{CStr, CString};
use std::os::raw::c_char;
use std::time::Duration;

/// Declares libtare's functions. Switched off, each gives zeroes, as for a failed handle; the
/// branch is constant, so even a debug build then names no C symbol.
macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        unsafe fn $name($($argument: $type),*) $(-> $result)? {
            extern "C" {
                fn $name($($argument: $type),*) $(-> $result)?;
            }
            if $crate::ENABLED {
                $name($($argument),*)
            } else {
                std::mem::zeroed()
            }
        }
    )*};
}

/// Declares structs of plain figures, laid out as C would.
macro_rules! figures {
    ($($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[repr(C)]
        #[allow(missing_docs)]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }
    )*};
}

/// A pointer to one of libtare's objects that any thread may use, or null.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Shared(*mut std::ffi::c_void);

unsafe impl Send for Shared {}
unsafe impl Sync for Shared {}

impl Shared {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn exists(self) -> bool {
        !self.0.is_null()
    }

    /// Keeps the reason for [`crate::check`] if this is the null of a failure.
    pub fn noted(self) -> Self {
        crate::error::note(self.exists());
        self
    }
}

/// A NUL is replaced, as libtare does in a label's value.
pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// An array of C strings, with the strings that it points to.
pub struct CTexts {
    pub pointers: Vec<*const c_char>,
    _texts: Vec<CString>,
}

impl CTexts {
    pub fn new(texts: &[&str]) -> Self {
        let texts: Vec<_> = texts.iter().map(|text| c_text(text)).collect();
        Self { pointers: texts.iter().map(|text| text.as_ptr()).collect(), _texts: texts }
    }
}

/// `text` must be null or end in a NUL.
pub unsafe fn owned_text(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

/// As `slice::from_raw_parts`, but an empty array may be null.
pub unsafe fn array<'a, T>(items: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    std::slice::from_raw_parts(items, count)
}

#[inline]
pub fn nanoseconds(elapsed: Duration) -> u64 {
    elapsed.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub fn c_path(path: &std::path::Path) -> crate::Result<CString> {
    #[cfg(unix)]
    let bytes = std::os::unix::ffi::OsStrExt::as_bytes(path.as_os_str());
    #[cfg(not(unix))]
    let bytes = path.to_string_lossy().into_owned();
    CString::new(bytes).map_err(|_| {
        crate::Error::new(crate::ErrorKind::Invalid, format!("the path {path:?} holds a NUL"))
    })
}
