//! Records to the calling thread's own cells with no call, by the steps of docs/segment.md#cells.
//! Each function gives `None`, with nothing done, for what it must leave to libtare.
//!
//! A cell in a thread's table is written by that thread alone, and freed only by it.
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};

calls! {
    fn tare_cell_table() -> *const *const AtomicUsize;
}

const ID: isize = 0;
const TOTAL: isize = 2;
const LIMIT: isize = 1;
const RANGES: isize = 2;
const BOUNDED_LIMIT: isize = -1;
const BOUNDS: isize = -2;
const PASSED: isize = -3;
const SPARE_SUM: isize = 2;
const FIRST_BUCKET: isize = 4;
const TOP_BIT: u64 = 1 << 63;

thread_local! {
    /// The address of libtare's pointer to this thread's table, once it has been asked for.
    static TABLE: Cell<*const *const AtomicUsize> = const { Cell::new(std::ptr::null()) };
}

/// Lets this thread's later records find their cells.
pub fn attach() {
    TABLE.with(|table| table.set(unsafe { tare_cell_table() }));
}

#[inline(always)]
unsafe fn word<'a>(address: u64, index: isize) -> &'a AtomicU64 {
    &*(address as *const AtomicU64).offset(index)
}

#[inline(always)]
unsafe fn load(address: u64, index: isize) -> u64 {
    word(address, index).load(Relaxed)
}

#[inline(always)]
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

#[inline(always)]
unsafe fn find(id: u64) -> Option<u64> {
    let pointer = TABLE.with(Cell::get);
    require(!pointer.is_null())?;
    let table = pointer.read_volatile();
    let slot = id as u32 as usize;
    require(slot < (*table).load(Relaxed))?;
    let cell = (*table.add(1 + slot)).load(Relaxed) as u64;
    require(cell != 0 && load(cell, ID) == id)?;
    Some(cell)
}

/// `id` must be a counter's.
#[inline(always)]
pub unsafe fn add(id: u64, amount: u64) -> Option<()> {
    let total = word(find(id)?, TOTAL);
    total.store(total.load(Relaxed).checked_add(amount)?, Relaxed);
    Some(())
}

/// `id` must be a histogram's or a timer's.
#[inline(always)]
pub unsafe fn record(id: u64, value: u64) -> Option<()> {
    let cell = find(id)?;
    let below = value.wrapping_sub(1);
    let bounded_limit = load(cell, BOUNDED_LIMIT);
    require(below < load(cell, LIMIT) | bounded_limit)?;
    let shift = u64::from(63 ^ ((below >> 7) | 1).leading_zeros());
    let mut number = ((shift << 7) + (below >> shift) + 1) as usize;
    if bounded_limit != 0 {
        let mut passed = usize::from(*(load(cell, PASSED) as *const u8).add(number));
        while *(load(cell, BOUNDS) as *const u64).add(passed) < value {
            passed += 1;
        }
        number += passed;
    }
    let range = load(cell, RANGES + (number / 64) as isize);
    require(range != 0)?;
    let bucket = FIRST_BUCKET + (number % 64 * 2) as isize;
    let (old_count, old_sum) = (load(range, bucket), load(range, bucket + 1));
    let (count, sum) = (old_count.wrapping_add(1), old_sum.wrapping_add(value));
    require((old_count | old_sum | count | sum) & TOP_BIT == 0)?;
    // A reader that sees the flagged count takes the spare sum, so it never sees half a record.
    word(range, SPARE_SUM).store(sum, Release);
    word(range, bucket).store(count | TOP_BIT, Release);
    word(range, bucket + 1).store(sum, Release);
    word(range, bucket).store(count, Release);
    Some(())
}
