//! Budgets nest, count the size of numbers, and bound a whole proof.

use scop_expand::check::{self, Options};
use scop_expand::isl::{self, Error, Set};

use super::{A, region};

/// Some work for isl, on numbers of about this many digits.
fn minimize(digits: usize) -> isl::Result<bool> {
    let [a, b, c] = ["7", "31", "113"].map(|pattern| pattern.repeat(digits)[..digits].to_owned());
    let set: Set = format!("{{ [x, y] : {a}x + {b}y >= 1 and {b}x <= {c}y + 5 and x, y <= 9 }}").parse()?;
    set.remove_redundancies().is_bounded()
}

/// How many attempts at `work`, each with a budget of `inner`, succeed inside one with a budget of `outer`.
fn rounds(outer: u64, inner: u64, work: impl Fn() -> isl::Result<bool>) -> usize {
    let count = || Ok::<_, Error>((0..10_000).take_while(|_| isl::attempt(inner, &work).is_ok()).count());
    isl::attempt(outer, count).unwrap()
}

#[test]
fn inner_attempts_are_charged_to_the_outer_one() {
    for inner in [0, 5_000, u64::MAX] {
        let (few, many) = (rounds(10_000, inner, || minimize(1)), rounds(100_000, inner, || minimize(1)));
        assert!(few > 0 && (8 * few..12 * few).contains(&many), "{inner}: {few} and {many}");
    }
}

#[test]
fn a_spent_inner_budget_leaves_the_rest_of_the_outer_one() {
    let both = || Ok::<_, Error>([isl::attempt(3, || minimize(1)), minimize(1)]);
    assert_eq!(isl::attempt(100_000, both), Ok([Err(Error::Budget), Ok(true)]));
}

#[test]
fn a_panic_leaves_no_budget_behind() {
    assert!(std::panic::catch_unwind(|| isl::attempt::<(), Error>(1, || panic!("on purpose"))).is_err());
    assert_eq!(minimize(1), Ok(true));
}

#[test]
fn large_numbers_cost_more() {
    let (small, large) = (rounds(100_000, 0, || minimize(2)), rounds(100_000, 0, || minimize(200)));
    assert!(small > 20 * large.max(1), "{small} and {large}");
}

#[test]
fn one_budget_covers_all_steps_of_a_proof() {
    let least_budget = |count: usize| {
        let texts: Vec<_> = (0..count).map(|k| (format!("S{k}[i] : 1 <= i < N"), format!("[{k}, i]"))).collect();
        let statements: Vec<_> = texts.iter().map(|(set, time)| (&set[..], &time[..], "A[i] = -A[i];")).collect();
        let scop = region(&[A], &statements);
        let budgets = (8..).map(|power| 1 << power);
        budgets.take(20).find(|&budget| check::prove(&scop, &scop, budget) == Ok(None)).unwrap()
    };
    assert!(least_budget(32) >= 8 * least_budget(2));
    // Past a hundred accesses, the budget grows with the region.
    assert!(least_budget(400) <= (4 * least_budget(32)).min(Options::default().budget));
}
