//! Heap figures. They are the whole process's, so this runs with no harness and no other thread.
use tare::{Counter, CountingAllocator, Family, Ledger, Provenance, Stage};

#[global_allocator]
static HEAP: CountingAllocator = CountingAllocator(std::alloc::System);

fn main() {
    if !tare::ENABLED {
        return println!("skipped: switched off");
    }
    let ledger = Ledger::new(&Provenance { commit: Some("abc"), ..Default::default() }).unwrap();
    let family = Family::<Counter>::new("hits_total", "", &["key"]);

    let outer = Stage::begin("outer");
    drop(vec![1u8; 1 << 20]);
    let inner = outer.child("inner");
    let mut block = vec![1u8; 100];
    block.reserve_exact(200);
    drop(block);
    inner.note("a note");
    inner.end(3);
    let lookups = outer.child("lookups");
    family.with(&["a"]).inc();
    drop((lookups, outer));

    let threads = Stage::begin("threads");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10_000).for_each(|_| drop(vec![1u8; 1000])));
        }
    });
    drop(threads);

    let record = ledger.json().unwrap();
    let figure = |name: &str| -> u64 {
        let (_, rest) = record.split_once(&format!("\"stage.{name}\":")).expect(&record);
        rest.trim_start().split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
    };
    let rise = |stage: &str| {
        figure(&format!("{stage}.peak_heap_bytes")) - figure(&format!("{stage}.held_heap_bytes"))
    };
    assert_eq!((figure("outer.allocs"), figure("outer.alloc_bytes")), (3, (1 << 20) + 400));
    assert_eq!((rise("outer"), rise("outer/inner")), (1 << 20, 300));
    assert_eq!((figure("outer/inner.allocs"), figure("outer/lookups.allocs")), (2, 0));
    assert!((40_000..40_100).contains(&figure("threads.allocs")));
    assert!(rise("threads") < 200_000);
}
