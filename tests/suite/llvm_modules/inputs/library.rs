// Pulls much of the standard library into one module, with quoted names and unwinding.
use std::collections::BTreeMap;
use std::io::BufRead;

fn main() {
    let mut counts = BTreeMap::<String, u128>::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        line.split_whitespace().for_each(|word| *counts.entry(word.to_lowercase()).or_default() += 1);
    }
    let mut sorted: Vec<_> = counts.into_iter().collect();
    sorted.sort_by_key(|(word, count)| (*count, word.len()));
    println!("{sorted:?}");
}
