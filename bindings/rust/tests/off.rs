//! The build for systems that libtare does not support.
#![cfg(feature = "off")]
use tare::*;

#[test]
fn all_succeeds_and_records_nothing_and_check_says_so() -> Result<()> {
    let ledger = Ledger::new(&Provenance::default())?;
    let counter = Options::new().labels(&["a"]).try_family::<Counter>("rows", "")?.with(&["x"]);
    counter.add(3);
    Timer::new("wait", "").time(|| Stage::begin("load").child("parse").end(1));
    let engine = Engine::new("sql");
    engine.operator("Scan", engine::Backend::new("rocm")?).set_memory(1);
    assert!(engine.snapshot()?.operators.is_empty());
    assert_eq!(Checkpoint::new("kv").read(), Default::default());
    assert_eq!((counter.get(), Snapshot::take()?.series().count()), (0, 0));
    assert_eq!(ledger.text()?, "");
    assert_eq!(check().unwrap_err().kind(), ErrorKind::SwitchedOff);
    Ok(())
}
