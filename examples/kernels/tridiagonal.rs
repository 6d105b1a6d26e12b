//! Many tridiagonal systems on slices; the two sweeps share one scratch row. `docs/llvm.md` builds it.
//!
//! `tridiagonal [SYSTEMS [UNKNOWNS [SCRATCH]]]` prints a hash of the result, and the best time to standard error.
//! A scratch row that is shorter than `UNKNOWNS` makes it panic.

use std::time::Instant;

#[unsafe(no_mangle)]
#[inline(never)]
pub fn kernel(systems: usize, n: usize, off: &[f64], diagonal: &[f64], x: &mut [f64], scratch: &mut [f64]) {
    for s in 0..systems {
        let (mut ratio, mut value) = (0.0, 0.0);
        for i in 0..n {
            let weight = 1.0 / (diagonal[s * n + i] - off[s * n + i] * ratio);
            ratio = off[s * n + i] * weight;
            value = (x[s * n + i] - off[s * n + i] * value) * weight;
            scratch[i] = ratio;
            x[s * n + i] = value;
        }
        value = 0.0;
        for i in (0..n).rev() {
            value = x[s * n + i] - scratch[i] * value;
            x[s * n + i] = value;
        }
    }
}

fn main() {
    let size = |position, default| std::env::args().nth(position).map_or(default, |text| text.parse().unwrap());
    let (systems, n) = (size(1, 2_000), size(2, 100));
    let wave = |base: f64| (0..systems * n).map(|k| base + (k % 23) as f64 / 23.0).collect::<Vec<_>>();
    let (off, diagonal, mut scratch) = (wave(-0.5), wave(4.0), vec![0.0; size(3, n)]);
    let (mut x, mut best) = (Vec::new(), f64::INFINITY);
    for _ in 0..5 {
        x = wave(1.0);
        let start = Instant::now();
        kernel(systems, n, &off, &diagonal, &mut x, &mut scratch);
        best = best.min(start.elapsed().as_secs_f64());
    }
    let hash = x.iter().chain(&scratch).fold(0u64, |hash, value| (hash ^ value.to_bits()).wrapping_mul(0x100000001b3));
    println!("{hash:016x}");
    eprintln!("{best:.6}");
}
