//! The engine hub: a query engine's operators, memory tiers, spills and plan.
use std::os::raw::c_char;
use std::ptr::null;
use std::time::Duration;

use crate::error::{self, Result};
use crate::ffi::{array, c_text, nanoseconds, owned_text, Shared};

#[repr(C)]
struct RawOperator {
    id: u64,
    name: *const c_char,
    backend: Backend,
    totals: [u64; 7],
    mean_batch_ms: f64,
    reserved: [u64; 2],
}

#[repr(C)]
struct RawNode {
    depth: u32,
    name: *const c_char,
    backend: Backend,
    detail: *const c_char,
    runs_as: Shared,
}

#[repr(C)]
struct RawNodeSnapshot {
    depth: u32,
    backend: Backend,
    name: *const c_char,
    detail: *const c_char,
    has_operator: bool,
    operator_id: u64,
}

#[repr(C)]
struct RawSnapshot {
    name: *const c_char,
    operators: *const RawOperator,
    operator_count: usize,
    tiers: [TierSnapshot; 3],
    spill: SpillSnapshot,
    plan: *const RawNodeSnapshot,
    plan_node_count: usize,
}

calls! {
    fn tare_backend_new(name: *const c_char) -> Backend;
    fn tare_backend_name(backend: Backend) -> *const c_char;
    fn tare_engine_new(name: *const c_char) -> Shared;
    fn tare_engine_release(engine: Shared);
    fn tare_engine_clear_operators(engine: Shared);
    fn tare_engine_tier_set(engine: Shared, tier: Tier, bytes: u64);
    fn tare_engine_tier_add(engine: Shared, tier: Tier, bytes: u64);
    fn tare_engine_tier_sub(engine: Shared, tier: Tier, bytes: u64);
    fn tare_engine_tier_get(engine: Shared, tier: Tier) -> u64;
    fn tare_engine_tier_set_capacity(engine: Shared, tier: Tier, bytes: u64);
    fn tare_engine_record_demotion(engine: Shared, bytes: u64);
    fn tare_engine_record_promotion(engine: Shared, bytes: u64);
    fn tare_engine_set_plan(engine: Shared, nodes: *const RawNode, count: usize) -> bool;
    fn tare_engine_snapshot_take(engine: Shared) -> *mut RawSnapshot;
    fn tare_engine_snapshot_free(snapshot: *mut RawSnapshot);
    fn tare_operator_register(engine: Shared, name: *const c_char, backend: Backend) -> Shared;
    fn tare_operator_release(operator: Shared);
    fn tare_operator_record_batch(operator: Shared, rows_in: u64, rows_out: u64, elapsed_ns: u64);
    fn tare_operator_record_transfer(operator: Shared, to_device: u64, from_device: u64);
    fn tare_operator_set_memory(operator: Shared, bytes: u64);
    fn tare_operator_read(operator: Shared) -> RawOperator;
}

/// What an operator runs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Backend(u32);

#[allow(missing_docs)]
impl Backend {
    pub const CPU: Self = Self(0);
    pub const CUDA: Self = Self(1);
    pub const METAL: Self = Self(2);
    pub const OPENCL: Self = Self(3);
    pub const CPU_SIMD: Self = Self(4);
    const INVALID: Self = Self(255);

    /// A backend of the program's own, such as "rocm": 1 to 31 of a-z, 0-9, `_` and `-`.
    pub fn new(name: &str) -> Result<Self> {
        let backend = unsafe { tare_backend_new(c_text(name).as_ptr()) };
        error::require(backend != Self::INVALID).map(|()| backend)
    }

    /// Its name, as it is exported.
    pub fn name(self) -> String {
        unsafe { owned_text(tare_backend_name(self)) }
    }
}

/// Where an engine keeps data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum Tier {
    Device,
    Host,
    Disk,
}

/// A hub. Dropping it keeps its figures, so that `tare run` finds them at exit.
#[derive(Debug)]
pub struct Engine(Shared);

impl Engine {
    /// The hub of that name, which is made if it is new. If that fails it records nothing, and
    /// [`crate::check`] says why.
    pub fn new(name: &str) -> Self {
        Self(unsafe { tare_engine_new(c_text(name).as_ptr()) }.noted())
    }

    /// Undoes one [`Engine::new`]. Once all of a name's are undone and its operators are dropped,
    /// its series go.
    pub fn release(self) {
        unsafe { tare_engine_release(self.0) }
    }

    /// Lists a new operator. The hub lists the newest 4,096, and exports totals by name.
    pub fn operator(&self, name: &str, backend: Backend) -> Operator {
        Operator(unsafe { tare_operator_register(self.0, c_text(name).as_ptr(), backend) }.noted())
    }

    /// Empties the list. Operators stay usable, and exported totals stay.
    pub fn clear_operators(&self) {
        unsafe { tare_engine_clear_operators(self.0) }
    }

    /// Replaces the bytes that a tier holds.
    pub fn tier_set(&self, tier: Tier, bytes: u64) {
        unsafe { tare_engine_tier_set(self.0, tier, bytes) }
    }

    /// Adds to them.
    pub fn tier_add(&self, tier: Tier, bytes: u64) {
        unsafe { tare_engine_tier_add(self.0, tier, bytes) }
    }

    /// Takes from them, stopping at zero.
    pub fn tier_sub(&self, tier: Tier, bytes: u64) {
        unsafe { tare_engine_tier_sub(self.0, tier, bytes) }
    }

    /// The bytes that a tier holds.
    pub fn tier_get(&self, tier: Tier) -> u64 {
        unsafe { tare_engine_tier_get(self.0, tier) }
    }

    /// It is shown, not enforced. 0 stands for none.
    pub fn tier_set_capacity(&self, tier: Tier, bytes: u64) {
        unsafe { tare_engine_tier_set_capacity(self.0, tier, bytes) }
    }

    /// One move to a slower tier. It leaves the tiers' bytes as they are.
    pub fn record_demotion(&self, bytes: u64) {
        unsafe { tare_engine_record_demotion(self.0, bytes) }
    }

    /// One move back.
    pub fn record_promotion(&self, bytes: u64) {
        unsafe { tare_engine_record_promotion(self.0, bytes) }
    }

    /// Replaces the plan, each parent before its children. On failure the old plan stays.
    pub fn set_plan(&self, nodes: &[PlanNode]) -> Result<()> {
        let texts: Vec<_> =
            nodes.iter().map(|node| (c_text(node.name), node.detail.map(c_text))).collect();
        let raw: Vec<_> = std::iter::zip(nodes, &texts)
            .map(|(node, (name, detail))| RawNode {
                depth: node.depth,
                name: name.as_ptr(),
                backend: node.backend,
                detail: detail.as_ref().map_or(null(), |detail| detail.as_ptr()),
                runs_as: node.runs_as.map_or(Shared::NULL, |operator| operator.0),
            })
            .collect();
        let is_set = unsafe { tare_engine_set_plan(self.0, raw.as_ptr(), raw.len()) };
        error::require(is_set || !self.0.exists())
    }

    /// A copy of its figures; an empty one for a hub that records nothing.
    pub fn snapshot(&self) -> Result<EngineSnapshot> {
        if !self.0.exists() {
            return Ok(EngineSnapshot::default());
        }
        // All that the C snapshot points to is copied before it is freed.
        unsafe {
            let taken = tare_engine_snapshot_take(self.0);
            error::require(!taken.is_null())?;
            let raw = &*taken;
            let operators = array(raw.operators, raw.operator_count).iter();
            let plan = array(raw.plan, raw.plan_node_count).iter().map(|node| PlanNodeSnapshot {
                depth: node.depth,
                name: owned_text(node.name),
                backend: node.backend,
                detail: owned_text(node.detail),
                operator_id: node.has_operator.then_some(node.operator_id),
            });
            let snapshot = EngineSnapshot {
                name: owned_text(raw.name),
                operators: operators.map(|operator| copy_operator(operator)).collect(),
                tiers: raw.tiers,
                spill: raw.spill,
                plan: plan.collect(),
            };
            tare_engine_snapshot_free(taken);
            Ok(snapshot)
        }
    }
}

/// One operator, to which any number of threads may record. Once dropped it stays listed with its
/// last figures, but its memory no longer counts.
#[derive(Debug)]
pub struct Operator(Shared);

impl Operator {
    /// One batch. A reader sees its amounts change together.
    #[inline]
    pub fn record_batch(&self, rows_in: u64, rows_out: u64, elapsed: Duration) {
        unsafe { tare_operator_record_batch(self.0, rows_in, rows_out, nanoseconds(elapsed)) }
    }

    /// Bytes that were copied to and from its device.
    #[inline]
    pub fn record_transfer(&self, bytes_to_device: u64, bytes_from_device: u64) {
        unsafe { tare_operator_record_transfer(self.0, bytes_to_device, bytes_from_device) }
    }

    /// The memory that it holds now.
    #[inline]
    pub fn set_memory(&self, bytes: u64) {
        unsafe { tare_operator_set_memory(self.0, bytes) }
    }

    /// Its figures, listed or not.
    pub fn read(&self) -> OperatorSnapshot {
        unsafe { copy_operator(&tare_operator_read(self.0)) }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        unsafe { tare_operator_release(self.0) }
    }
}

unsafe fn copy_operator(raw: &RawOperator) -> OperatorSnapshot {
    let [rows_in, rows_out, batches, elapsed_ns, bytes_h2d, bytes_d2h, memory_bytes] = raw.totals;
    OperatorSnapshot {
        id: raw.id,
        name: owned_text(raw.name),
        backend: raw.backend,
        rows_in,
        rows_out,
        batches,
        elapsed_ns,
        bytes_h2d,
        bytes_d2h,
        memory_bytes,
    }
}

/// One line of a plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlanNode<'a> {
    /// 0 for a root.
    pub depth: u32,
    /// Such as "HashJoin".
    pub name: &'a str,
    /// What it runs on.
    pub backend: Backend,
    /// One line, such as the join's condition.
    pub detail: Option<&'a str>,
    /// One of this hub's operators, whose figures are shown beside it.
    pub runs_as: Option<&'a Operator>,
}

figures! {
    /// A hub's figures.
    #[non_exhaustive]
    EngineSnapshot {
        name: String,
        /// In order of id.
        operators: Vec<OperatorSnapshot>,
        /// By `Tier as usize`.
        tiers: [TierSnapshot; 3],
        spill: SpillSnapshot,
        plan: Vec<PlanNodeSnapshot>,
    }

    /// An operator's figures.
    #[non_exhaustive]
    OperatorSnapshot {
        id: u64,
        name: String,
        backend: Backend,
        rows_in: u64,
        rows_out: u64,
        batches: u64,
        elapsed_ns: u64,
        bytes_h2d: u64,
        bytes_d2h: u64,
        memory_bytes: u64,
    }

    /// A line of the plan. Its operator may have left the list.
    #[non_exhaustive]
    PlanNodeSnapshot {
        depth: u32,
        name: String,
        backend: Backend,
        detail: String,
        operator_id: Option<u64>,
    }

    /// A tier's figures. A capacity of 0 stands for none.
    #[derive(Copy)]
    TierSnapshot { bytes: u64, peak_bytes: u64, capacity_bytes: u64, }

    /// The moves between tiers.
    #[derive(Copy)]
    SpillSnapshot { demotions: u64, promotions: u64, spilled_bytes: u64, reloaded_bytes: u64, }
}
