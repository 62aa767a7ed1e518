//! A global allocator that counts, and each open stage's share of what it has counted.
//!
//! Threads count on cache lines of their own. Each passes its change in held bytes on to the common
//! total once that exceeds `SLACK_BYTES`, and checks the peak against the total plus its own change.
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

const SLACK_BYTES: i64 = 32 << 10;
const STRIPE_COUNT: usize = 64;
const UNASSIGNED: usize = usize::MAX;

#[repr(align(128))]
struct Stripe {
    allocs: AtomicU64,
    alloc_bytes: AtomicU64,
    pending_bytes: AtomicI64,
}

const EMPTY: Stripe = Stripe {
    allocs: AtomicU64::new(0),
    alloc_bytes: AtomicU64::new(0),
    pending_bytes: AtomicI64::new(0),
};
static STRIPES: [Stripe; STRIPE_COUNT] = [EMPTY; STRIPE_COUNT];
static THREADS_SEEN: AtomicUsize = AtomicUsize::new(0);
static HELD_BYTES: AtomicI64 = AtomicI64::new(0);
static PEAK_BYTES: AtomicI64 = AtomicI64::new(0);
/// Each open run's id, and the totals at its begin with its peak so far.
static OPEN: Mutex<Vec<(u64, Figures)>> = Mutex::new(Vec::new());

thread_local! {
    static STRIPE: Cell<usize> = const { Cell::new(UNASSIGNED) };
    static IS_UNCOUNTED: Cell<bool> = const { Cell::new(false) };
}

/// Wraps an allocator so that every [`crate::Stage`] has its allocations, their bytes, and the
/// heap that is held and at its peak.
///
/// ```
/// #[global_allocator]
/// static HEAP: tare::CountingAllocator = tare::CountingAllocator(std::alloc::System);
/// ```
///
/// A `realloc` counts as one allocation of the new size. The peak is exact while one thread
/// allocates, and within 32 KiB for each further one.
#[derive(Debug, Default)]
pub struct CountingAllocator<A = System>(pub A);

#[inline]
fn count(allocated_bytes: usize, freed_bytes: usize) {
    if !crate::ENABLED {
        return;
    }
    if STRIPE.with(Cell::get) == UNASSIGNED {
        STRIPE.with(|stripe| stripe.set(THREADS_SEEN.fetch_add(1, Relaxed) % STRIPE_COUNT));
    }
    if IS_UNCOUNTED.with(Cell::get) {
        return;
    }
    let stripe = &STRIPES[STRIPE.with(Cell::get) % STRIPE_COUNT];
    let change = allocated_bytes as i64 - freed_bytes as i64;
    let mut pending = stripe.pending_bytes.fetch_add(change, Relaxed) + change;
    if pending.abs() > SLACK_BYTES {
        pass_on(stripe);
        pending = 0;
    }
    if allocated_bytes > 0 {
        stripe.allocs.fetch_add(1, Relaxed);
        stripe.alloc_bytes.fetch_add(allocated_bytes as u64, Relaxed);
        let held = HELD_BYTES.load(Relaxed) + pending;
        if held > PEAK_BYTES.load(Relaxed) {
            PEAK_BYTES.fetch_max(held, Relaxed);
        }
    }
}

fn pass_on(stripe: &Stripe) {
    HELD_BYTES.fetch_add(stripe.pending_bytes.swap(0, Relaxed), Relaxed);
}

#[inline]
fn counted(block: *mut u8, allocated_bytes: usize, freed_bytes: usize) -> *mut u8 {
    if !block.is_null() {
        count(allocated_bytes, freed_bytes);
    }
    block
}

// Every call goes to the wrapped allocator unchanged, and counting neither allocates nor panics.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        counted(self.0.alloc(layout), layout.size(), 0)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        counted(self.0.alloc_zeroed(layout), layout.size(), 0)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        counted(self.0.realloc(block, layout, new_size), new_size, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        self.0.dealloc(block, layout);
    }
}

/// Keeps a stage's own work out of its figures. What is allocated inside must be freed inside.
pub(crate) fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_UNCOUNTED.with(|flag| flag.replace(true));
    let result = work();
    IS_UNCOUNTED.with(|flag| flag.set(before));
    result
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Figures {
    pub allocs: u64,
    pub alloc_bytes: u64,
    pub held_bytes: u64,
    pub peak_bytes: u64,
}

/// There is one peak for the process, so every open run is given it before it starts again.
fn read_and_restart(open: &mut [(u64, Figures)]) -> Figures {
    let mut now = Figures::default();
    for stripe in STRIPES.iter().take(THREADS_SEEN.load(Relaxed)) {
        pass_on(stripe);
        now.allocs = now.allocs.wrapping_add(stripe.allocs.load(Relaxed));
        now.alloc_bytes = now.alloc_bytes.wrapping_add(stripe.alloc_bytes.load(Relaxed));
    }
    let held = HELD_BYTES.load(Relaxed).max(0);
    let peak = PEAK_BYTES.swap(held, Relaxed).max(held) as u64;
    for (_, run) in open {
        run.peak_bytes = run.peak_bytes.max(peak);
    }
    Figures { held_bytes: held as u64, peak_bytes: held as u64, ..now }
}

pub(crate) fn begin_run(id: u64) {
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let start = read_and_restart(&mut open);
    uncounted(|| open.push((id, start)));
}

/// `None` unless the allocator is in use, which `begin_run` has shown by allocating.
pub(crate) fn end_run(id: u64) -> Option<Figures> {
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let now = read_and_restart(&mut open);
    let position = open.iter().rposition(|run| run.0 == id)?;
    let (_, start) = open.swap_remove(position);
    (THREADS_SEEN.load(Relaxed) > 0).then_some(Figures {
        allocs: now.allocs.wrapping_sub(start.allocs),
        alloc_bytes: now.alloc_bytes.wrapping_sub(start.alloc_bytes),
        held_bytes: now.held_bytes,
        peak_bytes: start.peak_bytes,
    })
}
