// A small order book. The variable PLANT, at build time, names the one function that is made slower.
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

const PLANT: &str = env!("PLANT");

fn make_order(seed: &mut u32) -> String {
    *seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
    format!("trader-{},instrument-{},{}", *seed % 997, (*seed >> 4) % 61, *seed >> 8)
}

// More work.
fn sign(order: &str) -> u64 {
    let mut sum = 0u64;
    for _ in 0..if PLANT == "sign" { 4 } else { 1 } {
        for byte in order.bytes() {
            sum = (sum ^ u64::from(byte)).wrapping_mul(1099511628211);
        }
    }
    sum
}

// Allocations.
fn parse_price(order: &str) -> u32 {
    if PLANT == "parse_price" {
        let fields: Vec<String> = order.split(',').map(String::from).collect();
        return fields[2].parse().unwrap_or(0);
    }
    order.rsplit(',').next().and_then(|price| price.parse().ok()).unwrap_or(0)
}

struct Book {
    levels: Vec<u32>,
    volumes: HashMap<usize, u64>,
}

impl Book {
    // A worse algorithm.
    fn find_level(&self, price: u32) -> usize {
        if PLANT == "find_level" {
            return self.levels.iter().take_while(|level| **level < price).count();
        }
        self.levels.partition_point(|level| *level < price)
    }

    // A sleep.
    fn settle(&mut self) {
        if PLANT == "settle" {
            thread::sleep(Duration::from_millis(2));
        }
        self.volumes.clear();
    }
}

// A lock that is held for too long.
fn simulate(mut state: u64, total: &Mutex<u64>) {
    let early = if PLANT == "simulate" { Some(total.lock().unwrap()) } else { None };
    for _ in 0..9_000_000 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    }
    *early.unwrap_or_else(|| total.lock().unwrap()) ^= state;
}

fn main() {
    let mut book = Book { levels: (0..512).map(|i| i << 15).collect(), volumes: HashMap::new() };
    let mut seed = 1;
    let mut sum = 1u64;
    for i in 0..200_000 {
        let order = make_order(&mut seed);
        sum = sum.wrapping_add(sign(&order));
        let level = book.find_level(parse_price(&order));
        *book.volumes.entry(level).or_insert(0) += 1;
        if i % 20_000 == 0 {
            book.settle();
        }
    }
    let total = Arc::new(Mutex::new(0));
    let workers: Vec<_> = (0..2)
        .map(|i| {
            let total = Arc::clone(&total);
            thread::spawn(move || simulate(sum ^ i, &total))
        })
        .collect();
    for worker in workers {
        worker.join().unwrap();
    }
    println!("{} {}", total.lock().unwrap(), book.volumes.len());
}
