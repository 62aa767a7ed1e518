//! Prints a case, its threads, and the nanoseconds per call of tare and of prometheus, which take
//! turns. Each is the median of its turns.
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{thread, time::Instant};

extern "C" {
    fn sched_getaffinity(pid: i32, size: usize, set: *mut [u64; 16]) -> i32;
    fn sched_setaffinity(pid: i32, size: usize, set: *const [u64; 16]) -> i32;
}

const CALLS: usize = 500_000;
const TURNS: usize = 15;

/// Keeps the compiler from hoisting a handle's loads out of the loop.
fn opaque<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

/// Gives the thread a CPU of its own. Left to the scheduler, two may share one and never contend.
fn pin(nth: usize) {
    let (mut allowed, mut chosen) = ([0; 16], [0; 16]);
    assert_eq!(unsafe { sched_getaffinity(0, 128, &mut allowed) }, 0);
    if let Some(cpu) = (0..1024).filter(|cpu| allowed[cpu / 64] >> (cpu % 64) & 1 == 1).nth(nth) {
        chosen[cpu / 64] = 1 << (cpu % 64);
        assert_eq!(unsafe { sched_setaffinity(0, 128, &chosen) }, 0);
    }
}

/// It does not sleep, since waking can take as long as a turn.
struct Barrier(AtomicUsize, usize);

impl Barrier {
    fn wait(&self) {
        let full = (self.0.fetch_add(1, SeqCst) / self.1 + 1) * self.1;
        while self.0.load(SeqCst) < full {
            thread::yield_now();
        }
    }
}

fn compare(case: &str, own: impl Fn(usize) + Sync, peer: impl Fn(usize) + Sync) {
    for threads in [1, 2] {
        let barrier = Barrier(AtomicUsize::new(0), threads);
        let work = &|nth| -> Vec<_> {
            pin(nth);
            (0..TURNS).map(|_| [turn(&barrier, &own), turn(&barrier, &peer)]).collect()
        };
        let turns: Vec<_> = thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|nth| scope.spawn(move || work(nth))).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        });
        let [own_ns, peer_ns] = [0, 1].map(|side| {
            let mut times: Vec<_> = turns.iter().map(|pair| pair[side]).collect();
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        });
        println!("{case} {threads} {own_ns} {peer_ns}");
    }
}

#[inline(never)]
fn turn(barrier: &Barrier, call: &impl Fn(usize)) -> f64 {
    barrier.wait();
    let began = Instant::now();
    (0..CALLS).for_each(|i| opaque(call)(i));
    began.elapsed().as_nanos() as f64 / CALLS as f64
}

fn main() {
    let own = tare::Counter::new("calls_total", "Calls.");
    let peer = prometheus::IntCounter::new("calls_total", "Calls.").unwrap();
    compare("counter", |_| own.inc(), |_| peer.inc());
    assert_eq!(own.get(), peer.get());

    // Spread evenly over the logarithms from 10 µs to 1 ms, as are the twelve buckets.
    let spread = |i: u64| 1e-5 * 100f64.powf((i * 2_654_435_761 % 4096) as f64 / 4096.0);
    let seconds: [f64; 4096] = std::array::from_fn(|i| spread(i as u64));
    let nanoseconds = seconds.map(|value| (value * 1e9) as u64);
    let bounds = prometheus::exponential_buckets(1e-5, 1.5, 12).unwrap();
    let options = prometheus::HistogramOpts::new("sizes", "Sizes.").buckets(bounds.clone());
    let peer = prometheus::Histogram::with_opts(options).unwrap();
    let observe = |i: usize| peer.observe(seconds[i % 4096]);
    let own = tare::Histogram::new("sizes", "Sizes.");
    compare("histogram", |i| own.record(nanoseconds[i % 4096]), observe);
    let family = tare::Options::new().double_bounds(&bounds).family("doubles", "Sizes.");
    let own: tare::DoubleHistogram = family.with(&[]);
    compare("double", |i| own.record(seconds[i % 4096]), observe);

    let labels = ["method", "route"];
    let routes: Vec<_> = (0..1024).map(|i| format!("/route/{i}")).collect();
    let own = tare::Family::<tare::Counter>::new("hits_total", "Hits.", &labels);
    let peer = prometheus::IntCounterVec::new(prometheus::Opts::new("hits", "Hits."), &labels);
    let peer = peer.unwrap();
    for (case, mask) in [("lookup", 0), ("lookups", 1023)] {
        compare(
            case,
            |i| own.with(&["GET", &routes[i & mask]]).inc(),
            |i| peer.with_label_values(&["GET", &routes[i & mask]]).inc(),
        );
    }
    tare::check().unwrap();
}
