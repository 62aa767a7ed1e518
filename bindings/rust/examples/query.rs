//! A query engine's operators, plan and spills, in a stage with heap figures.
use std::time::Instant;

use tare::engine::{Backend, PlanNode, Tier};
use tare::{CountingAllocator, Engine, Ledger, Provenance, Stage};

#[global_allocator]
static HEAP: CountingAllocator = CountingAllocator(std::alloc::System);

const SORT_MEMORY_BYTES: u64 = 256 << 10;

fn main() -> tare::Result<()> {
    let ledger = Ledger::new(&Provenance::default())?;
    let engine = Engine::new("query");
    let filter = engine.operator("Filter", Backend::CPU);
    let sort = engine.operator("Sort", Backend::CPU);
    engine.tier_set_capacity(Tier::Host, SORT_MEMORY_BYTES);
    engine.set_plan(&[
        PlanNode { name: "Sort", runs_as: Some(&sort), ..Default::default() },
        PlanNode { depth: 1, name: "Filter", runs_as: Some(&filter), ..Default::default() },
    ])?;

    let stage = Stage::begin("execute");
    let mut run: Vec<u64> = Vec::new();
    for batch in 0..64u64 {
        let began = Instant::now();
        let rows = (batch * 4096..(batch + 1) * 4096).filter(|row| row % 2 == 0);
        run.extend(rows.map(|row| row.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        filter.record_batch(4096, 2048, began.elapsed());

        let bytes = run.len() as u64 * 8;
        sort.set_memory(bytes);
        engine.tier_set(Tier::Host, bytes);
        if bytes >= SORT_MEMORY_BYTES {
            let began = Instant::now();
            run.sort_unstable();
            sort.record_batch(bytes / 8, bytes / 8, began.elapsed());
            run.clear(); // an engine would write the run to disk here
            engine.record_demotion(bytes);
            engine.tier_set(Tier::Host, 0);
            engine.tier_add(Tier::Disk, bytes);
        }
    }
    stage.end(64 * 4096);

    let figures = engine.snapshot()?;
    for operator in &figures.operators {
        println!("{}: {} rows in, {} out", operator.name, operator.rows_in, operator.rows_out);
    }
    println!("{} spills of {} bytes", figures.spill.demotions, figures.spill.spilled_bytes);
    print!("{}", ledger.text()?);
    Ok(())
}
