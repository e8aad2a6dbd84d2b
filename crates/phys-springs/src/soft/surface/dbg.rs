#![allow(unreachable_pub)]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
static C: [AtomicU64; 16] = [const { AtomicU64::new(0) }; 16];
const N: [&str; 13] = [
    "substeps", "touches", "loaded", "iters", "repairs", "zones", "searches", "boxed", "listed",
    "measured", "ca", "renew", "pairs",
];
pub fn add(i: usize, n: usize) {
    if on() {
        C[i].fetch_add(n as u64, Relaxed);
    }
}
fn on() -> bool {
    static O: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    *O.get_or_init(|| std::env::var("DBG").is_ok())
}
pub fn show() {
    if on() {
        let s = C[0].load(Relaxed) as f64;
        eprintln!(
            "DBG {s} {}",
            (1..13)
                .map(|i| format!("{} {:.2}", N[i], C[i].load(Relaxed) as f64 / s))
                .collect::<Vec<_>>()
                .join(" ")
        );
    }
}
pub fn par(i: usize, d: f32) -> f32 {
    static O: std::sync::OnceLock<[Option<f32>; 10]> = std::sync::OnceLock::new();
    O.get_or_init(|| {
        std::array::from_fn(|i| std::env::var(format!("P{i}")).ok().map(|s| s.parse().unwrap()))
    })[i]
        .unwrap_or(d)
}
