// Common ways to walk slices. Each runs with slices that are long enough, and with one of them a cell too short.
use std::panic::{self, AssertUnwindSafe};

#[no_mangle]
fn own_scratch(rows: usize, n: usize, a: &[f64], out: &mut [f64], _: &mut [f64]) {
    let mut t = vec![0.0; n];
    for r in 0..rows {
        let mut s = 0.0;
        for i in 0..n {
            s = s * 0.5 + a[r * n + i];
            t[i] = s;
        }
        for i in (0..n).rev() {
            s = s * 0.25 + t[i];
            out[r * n + i] = s;
        }
    }
}

#[no_mangle]
fn subslices(rows: usize, n: usize, a: &[f64], out: &mut [f64], t: &mut [f64]) {
    for r in 0..rows {
        let (row, out) = (&a[r * n..(r + 1) * n], &mut out[r * n..][..n]);
        t[0] = row[0];
        for i in 1..n {
            t[i] = t[i - 1] * 0.5 + row[i];
        }
        for i in 0..n {
            out[i] = t[n - 1 - i];
        }
    }
}

#[no_mangle]
fn iterators(_: usize, n: usize, a: &[f64], out: &mut [f64], t: &mut [f64]) {
    for (row, out) in a.chunks_exact(n).zip(out.chunks_exact_mut(n)) {
        let mut s = 0.0;
        for (x, t) in row.iter().zip(t.iter_mut()) {
            s = s * 0.5 + x;
            *t = s;
        }
        for (out, t) in out.iter_mut().zip(t.iter()) {
            s = s * 0.25 + t;
            *out = s;
        }
    }
}

#[no_mangle]
fn triangle(rows: usize, n: usize, a: &[f64], out: &mut [f64], t: &mut [f64]) {
    for r in 0..rows {
        for j in 0..n {
            t[j] = (a[r] + j as f64 - 3.0).max(0.0);
        }
        for step in (1..n).rev() {
            for j in 0..step {
                t[j] = 0.49 * t[j] + 0.5 * t[j + 1];
            }
        }
        out[r] = t[0];
    }
}

#[no_mangle]
fn casts(rows: usize, n: usize, a: &[f64], out: &mut [f64], t: &mut [f64]) {
    for r in 0..rows {
        t.fill(1.0);
        for i in 0..n {
            let x = a[r * n + i];
            t[i] += (x * 3e9) as i32 as f64 + (x * 300.0) as u8 as f64 + (x.sqrt() as f32 * 3e19) as u64 as f64;
        }
        out[r] = t.iter().sum();
    }
}

#[no_mangle]
fn copies(rows: usize, _: usize, a: &[f64], out: &mut [f64], t: &mut [f64]) {
    let n = t.len();
    for r in 0..rows {
        t.copy_from_slice(&a[r * n..r * n + n]);
        for i in 1..n {
            t[i] += 0.5 * t[i - 1];
        }
        out[r] = t[n - 1];
    }
}

type Kernel = fn(usize, usize, &[f64], &mut [f64], &mut [f64]);

fn main() {
    panic::set_hook(Box::new(|info| println!("{info}")));
    for kernel in std::hint::black_box([own_scratch as Kernel, subslices, iterators, triangle, casts, copies]) {
        for (rows, n) in [(0usize, 0), (0, 3), (3, 0), (1, 1), (2, 2), (37, 11)] {
            for short in 0..4 {
                let cells = |which: usize, count: usize| -> Vec<f64> {
                    (0..count.saturating_sub((short == which) as usize)).map(|k| (k % 19) as f64 / 9.0 - 1.0).collect()
                };
                let (a, mut out, mut t) = (cells(1, rows * n), cells(2, rows * n), cells(3, n));
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| kernel(rows, n, &a, &mut out, &mut t)));
                let hash = out.iter().chain(&t).fold(0u64, |hash, x| (hash.rotate_left(9) ^ x.to_bits()).wrapping_mul(31));
                println!("{rows} {n} {short}: {} {hash:x}", if outcome.is_ok() { "returned" } else { "panicked" });
            }
        }
    }
}
