//! Families: the series of one name, told apart by the values of their labels.
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::os::raw::c_char;
use std::ptr::null;

use crate::error::{self, Error, ErrorKind, Result};
use crate::ffi::{array, c_text, owned_text, CTexts, Shared};

const LABEL_LIMIT: usize = 16;

#[derive(Clone, Copy)]
#[repr(C)]
struct Text(*const u8, usize);

#[repr(C)]
struct RawOptions {
    labels: *const *const c_char,
    label_count: usize,
    bounds: *const u64,
    bound_count: usize,
    max_series: usize,
    merge: Merge,
    spare: [u64; 2],
    double_bounds: *const f64,
    flags: u64,
}

type Visit = unsafe extern "C" fn(*const *const c_char, usize, *mut c_void);

calls! {
    fn tare_family_new(kind: u32, name: *const c_char, help: *const c_char,
                       options: &RawOptions) -> Shared;
    fn tare_family_lookup(family: Shared, values: *const Text, count: usize) -> u64;
    fn tare_family_remove(family: Shared, values: *const *const c_char, count: usize) -> bool;
    fn tare_family_retain(family: Shared, values: *const *const c_char, count: usize) -> isize;
    fn tare_family_each(family: Shared, visit: Visit, context: *mut c_void) -> bool;
}

pub(crate) mod sealed {
    /// An id that libtare gave for the instrument's own kind. Only this crate can make one.
    pub struct Id(pub(crate) u64);

    pub trait Sealed {
        const KIND: u32;
        fn from_id(id: Id) -> Self;
    }
}

/// A kind of series, such as [`crate::Counter`].
pub trait Instrument: sealed::Sealed + Copy {}

/// How a gauge combines across the processes of one program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum Merge {
    #[default]
    Sum,
    Max,
    Min,
}

/// What a family may be given beyond its name and help.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options<'a> {
    labels: &'a [&'a str],
    bounds: &'a [u64],
    double_bounds: &'a [f64],
    max_series: usize,
    merge: Merge,
    exact_name: bool,
}

impl<'a> Options<'a> {
    /// No labels, and the default for all else.
    pub fn new() -> Self {
        Self::default()
    }

    /// At most 16 names; `le` and `gt` are reserved.
    pub fn labels(self, labels: &'a [&'a str]) -> Self {
        Self { labels, ..self }
    }

    /// At most 255, strictly ascending. A timer's are in nanoseconds, and a tracker's in seconds.
    pub fn bounds(self, bounds: &'a [u64]) -> Self {
        Self { bounds, ..self }
    }

    /// The bounds of a [`crate::DoubleHistogram`].
    pub fn double_bounds(self, double_bounds: &'a [f64]) -> Self {
        Self { double_bounds, ..self }
    }

    /// Past this many series (100,000 by default), new values share one overflow series.
    pub fn max_series(self, max_series: usize) -> Self {
        Self { max_series, ..self }
    }

    /// For a gauge.
    pub fn merge(self, merge: Merge) -> Self {
        Self { merge, ..self }
    }

    /// Exports the name as it is given, with no `_total` or `_seconds` added.
    pub fn exact_name(self) -> Self {
        Self { exact_name: true, ..self }
    }

    /// The family of that name, which is made if it is new. If that fails it records nothing, and
    /// [`crate::check`] says why.
    pub fn family<T: Instrument>(self, name: &str, help: &str) -> Family<T> {
        self.try_family(name, help).unwrap_or_else(|failure| {
            error::keep(|| failure);
            Family(Shared::NULL, PhantomData)
        })
    }

    /// Fails if a name is not one that Prometheus takes, or is in use for something else.
    pub fn try_family<T: Instrument>(self, name: &str, help: &str) -> Result<Family<T>> {
        fn pointer<T>(items: &[T]) -> *const T {
            items.first().map_or(null(), |_| items.as_ptr())
        }
        if !self.bounds.is_empty() && !self.double_bounds.is_empty() {
            let message = format!("{name}: give bounds or double_bounds, not both");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        let labels = CTexts::new(self.labels);
        let options = RawOptions {
            labels: pointer(&labels.pointers),
            label_count: self.labels.len(),
            bounds: pointer(self.bounds),
            bound_count: self.bounds.len() + self.double_bounds.len(),
            max_series: self.max_series,
            merge: self.merge,
            spare: [0; 2],
            double_bounds: pointer(self.double_bounds),
            flags: self.exact_name.into(),
        };
        let (name, help) = (c_text(name), c_text(help));
        let family = unsafe { tare_family_new(T::KIND, name.as_ptr(), help.as_ptr(), &options) };
        error::require(family.exists()).map(|()| Family(family, PhantomData))
    }
}

/// The series of one name. It lasts as long as the process.
#[derive(Clone, Copy, Debug)]
pub struct Family<T>(Shared, PhantomData<T>);

impl<T: Instrument> Family<T> {
    /// A family with these labels. [`Options`] offers more, and a `Result`.
    pub fn new(name: &str, help: &str, labels: &[&str]) -> Self {
        Options::new().labels(labels).family(name, help)
    }

    /// The series with one value for each label, in their order. The first use of some values
    /// registers it; later ones take no lock and allocate nothing. With a wrong number of values
    /// it records nothing, and [`crate::check`] says why.
    #[inline]
    pub fn with(&self, values: &[&str]) -> T {
        // libtare reads no value unless their number is the family's, which is within the limit.
        let mut texts = [MaybeUninit::<Text>::uninit(); LABEL_LIMIT];
        for (text, value) in texts.iter_mut().zip(values) {
            text.write(Text(value.as_ptr(), value.len()));
        }
        let id = unsafe { tare_family_lookup(self.0, texts.as_ptr().cast(), values.len()) };
        error::note(id != 0 || !self.0.exists());
        T::from_id(sealed::Id(id))
    }

    /// Takes a series out of the output; its handles then do nothing. False if there was none.
    pub fn remove(&self, values: &[&str]) -> bool {
        unsafe { tare_family_remove(self.0, CTexts::new(values).pointers.as_ptr(), values.len()) }
    }

    /// Removes every series but these and the overflow series, and gives the number removed.
    pub fn retain<const LABELS: usize>(&self, kept: &[[&str; LABELS]]) -> Result<usize> {
        if !self.0.exists() {
            return Ok(0);
        }
        let values = kept.concat();
        let texts = CTexts::new(&values);
        let removed = unsafe { tare_family_retain(self.0, texts.pointers.as_ptr(), values.len()) };
        error::require(removed >= 0).map(|()| removed as usize)
    }

    /// The label values of each series, in no particular order.
    pub fn label_values(&self) -> Vec<Vec<String>> {
        unsafe extern "C" fn visit(values: *const *const c_char, count: usize, all: *mut c_void) {
            let values = array(values, count).iter().map(|value| owned_text(*value)).collect();
            (*all.cast::<Vec<Vec<String>>>()).push(values);
        }
        let mut all: Vec<Vec<String>> = Vec::new();
        let listed = unsafe { tare_family_each(self.0, visit, std::ptr::addr_of_mut!(all).cast()) };
        error::note(listed || !self.0.exists());
        all
    }
}
