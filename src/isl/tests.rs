//! Holds each shortcut against isl's general answer, on seeded random operands.

use fastrand::Rng;

use super::shortcuts::general;
use super::{AstExpr, AstNode, AstOp, COUNTER, Dim, Error, Map, Set, ast, attempt, reader, syntax, without_shortcuts};

thread_local! {
    /// How often this thread has worked on a system of Fourier-Motzkin elimination.
    pub(super) static ELIMINATIONS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

const ROUNDS: u64 = 1500;

/// Mostly the unit coefficients of loop bounds, with some strips, strides and numbers that overflow a word.
fn constraints(random: &mut Rng, names: &[&str]) -> String {
    let constraint = |random: &mut Rng| {
        let term = |name| format!("{} * {name} + ", random.choice([0, 0, 0, 0, 0, 1, 1, -1, -1, 2, -3]).unwrap());
        let sum: String = names.iter().map(term).collect();
        let constant = if random.u8(..60) == 0 { i64::MAX - 1 } else { random.i64(-3..7) };
        match random.u8(..14) {
            0 => format!("{sum}{constant} = 0"),
            1 => format!("({sum}{constant}) mod 2 = 0"),
            2 | 3 => format!("0 <= {sum}{constant} <= {}", random.u8(..5)),
            _ => format!("{sum}{constant} >= 0"),
        }
    };
    (0..random.usize(1..4)).map(|_| constraint(random)).collect::<Vec<_>>().join(" and ")
}

fn set(random: &mut Rng) -> Set {
    let parameters = random.choice(["n, m", "m, n"]).unwrap();
    let nest = random.choice(["", "0 <= j <= i < n <= m and ", "0 <= i, j, n, m <= 2 and "]).unwrap();
    format!("[{parameters}] -> {{ [i, j] : {nest}{} }}", constraints(random, &["n", "m", "i", "j"])).parse().unwrap()
}

fn parameters(random: &mut Rng) -> Set {
    format!("[n, m] -> {{ : {} }}", constraints(random, &["n", "m"])).parse().unwrap()
}

/// Each input has finitely many outputs.
fn map(random: &mut Rng) -> Map {
    let further = constraints(random, &["n", "i", "x", "y"]);
    format!("[n] -> {{ [i] -> [x, y] : 0 <= x < n and 0 <= y <= i and {further} }}").parse().unwrap()
}

#[test]
fn operations_on_sets_agree() {
    let mut answers = [0; 2];
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let (a, b, known) = (set(random), set(random), parameters(random));
        let same = |ours: Set, theirs: Set| assert!(ours.is_equal(&theirs).unwrap(), "{a} {b} {known}: {ours}");
        let both = general::intersect(&a, &b);
        same(a.intersect(&b), both.clone());
        same(a.subtract(&b), general::subtract(&a, &b));
        same(general::intersect(&a.gist(&b), &b), both.clone());
        same(a.intersect_params(&known), general::intersect_params(&a, &known));
        same(general::intersect_params(&a.gist_params(&known), &known), general::intersect_params(&a, &known));
        assert_eq!(a.intersect(&b).is_empty(), general::is_empty_set(&both), "{a} {b}");
        assert_eq!(a.is_disjoint(&b), general::is_disjoint(&a, &b), "{a} {b}");
        assert_eq!(a.is_subset(&b), general::is_subset(&a, &b), "{a} {b}");
        assert!(!a.plain_is_equal(&a.intersect(&b)).unwrap() || general::is_subset(&a, &b).unwrap(), "{a} {b}");
        a.intersect(&b).emptiness_by_elimination().into_iter().for_each(|empty| answers[usize::from(empty)] += 1);
    }
    assert!(answers.iter().all(|&count| count > ROUNDS / 20), "{answers:?}");
}

#[test]
fn operations_on_maps_agree() {
    let (mut optima, mut windows) = (0, 0);
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let (a, b) = (map(random), map(random));
        let same = |ours: Map, theirs: Map| assert!(ours.is_equal(&theirs).unwrap(), "{a} {b}: {ours}");
        same(a.flat_range_product(&b), general::flat_range_product(&a, &b));
        same(a.gist_domain(&b.domain()).intersect_domain(&b.domain()), a.intersect_domain(&b.domain()));
        assert_eq!(a.is_empty(), general::is_empty_map(&a), "{a}");
        for (sign, general) in [(1, general::lexmax as fn(&Map) -> Map), (-1, general::lexmin)] {
            if let Some(ours) = a.optimum_by_elimination(sign) {
                same(ours, general(&a));
                optima += 1;
            }
        }
        let output = a.move_dims(Dim::In, 1, Dim::Out, 0, 1);
        if let Some((start, size)) = output.window_by_elimination() {
            let start = start.to_map().flat_range_product(&output).range();
            let offsets = start.apply(&"{ [start, y] -> [y - start] }".parse().unwrap());
            assert!(offsets.lower_bound(Dim::Out, 0, size.into()).is_empty().unwrap(), "{output}");
            assert!(offsets.upper_bound(Dim::Out, 0, -1).is_empty().unwrap(), "{output}");
            assert!(!offsets.fix(Dim::Out, 0, (size - 1).into()).is_empty().unwrap(), "{output}");
            windows += 1;
        }
    }
    assert!(optima > ROUNDS / 4 && windows > ROUNDS / 20, "{optima} {windows}");
}

/// `values` are those of `n`, `m` and the counter.
fn evaluate(expr: &AstExpr, values: [i128; 3]) -> i128 {
    let (op, operands) = match expr {
        AstExpr::Integer(value) => return (*value).into(),
        AstExpr::Name(name) => return values[["n", "m", COUNTER].iter().position(|known| known == name).unwrap()],
        AstExpr::Op(op, operands) => (op, operands.iter().map(|operand| evaluate(operand, values)).collect::<Vec<_>>()),
    };
    match (op, &operands[..]) {
        (AstOp::Min | AstOp::And, all) => *all.iter().min().unwrap(),
        (AstOp::Max | AstOp::Or, all) => *all.iter().max().unwrap(),
        (AstOp::Neg, [a]) => -a,
        (AstOp::Add, [a, b]) => a + b,
        (AstOp::Sub, [a, b]) => a - b,
        (AstOp::Mul, [a, b]) => a * b,
        (AstOp::Div, [a, b]) => a / b,
        (AstOp::FloorDiv, [a, b]) => a.div_euclid(*b),
        (AstOp::Rem, [a, b]) => a % b,
        (AstOp::Select, [test, a, b]) => *if *test == 0 { b } else { a },
        (AstOp::Eq, [a, b]) => (a == b).into(),
        (AstOp::Le, [a, b]) | (AstOp::Ge, [b, a]) => (a <= b).into(),
        (AstOp::Lt, [a, b]) | (AstOp::Gt, [b, a]) => (a < b).into(),
        other => panic!("{other:?}"),
    }
}

/// The part and the value of each visit.
fn visits(nodes: &[AstNode], values: [i128; 3]) -> Vec<(usize, i128)> {
    let value = |expr| evaluate(expr, values);
    let run = |node| match node {
        &AstNode::Visit { part, value: ref visited } => vec![(part, value(visited))],
        AstNode::If { condition, then, otherwise } => {
            visits(if value(condition) == 0 { otherwise } else { then }, values)
        }
        AstNode::For { first, end, step, body } => {
            let counters = (value(first)..value(end)).step_by(*step as usize);
            counters.flat_map(|counter| visits(body, [values[0], values[1], counter])).collect()
        }
    };
    nodes.iter().flat_map(run).collect()
}

#[test]
fn loops_and_tests_agree() {
    let (mut plain, mut visited) = (0, 0);
    for seed in 0..ROUNDS / 3 {
        let random = &mut Rng::with_seed(seed);
        let (known, wanted) = (parameters(random), parameters(random));
        let mut values = |bounds: &str| -> Set {
            format!("[n, m] -> {{ [x] : {bounds}{} }}", constraints(random, &["n", "m", "x"])).parse().unwrap()
        };
        let (all, cut) = (values("-9 <= x <= 9 and ").intersect_params(&known), values(""));
        let parts = if seed % 2 == 0 { vec![all] } else { vec![all.intersect(&cut), all.subtract(&cut)] };
        let (Ok(loops), Ok(test)) = (ast::scan(&parts, &known), ast::test(&wanted, &known)) else { continue };
        let (our_loops, our_test) = (syntax::plain_scan(&parts, &known).unwrap(), syntax::test(&wanted, &known));
        plain += u64::from(our_loops.is_some());
        for (n, m) in (-3..6).flat_map(|n| [-2, 0, 1, 5].map(|m| (n, m))) {
            if known.fix(Dim::Param, 0, n).fix(Dim::Param, 1, m).is_empty().unwrap() {
                continue;
            }
            let expected = visits(&loops, [n, m, 0]);
            our_loops
                .iter()
                .for_each(|ours| assert_eq!(visits(ours, [n, m, 0]), expected, "{parts:?} {known} {n} {m}"));
            our_test.iter().for_each(|ours| assert_eq!(evaluate(ours, [n, m, 0]), evaluate(&test, [n, m, 0])));
            visited += expected.len();
        }
    }
    assert!(plain > ROUNDS / 15 && visited > 10_000, "{plain} {visited}");
}

#[test]
fn the_reader_agrees() {
    let words =
        ["n", "m", "i", "j", "2i", "3 * n", "0", "1", "7", "-i", "n - 1", "i + 2j - 4", "k", "Max", "i'", "2 3"];
    let (mut read, mut refused) = (0, 0);
    for seed in 0..4 * ROUNDS {
        let random = &mut Rng::with_seed(seed);
        let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
        let parameters = pick(&["[n, m] -> ", "[m, n] -> ", "[m, n] -> ", "[n, m] -> ", "[n, n] -> ", "[] -> ", ""]);
        let from = pick(&["S[i, j]", "[i, j]", "S[i, j, 0]", "[j, i, n]", "n[i, j]", "S[i, i]", "S[]", ""]);
        let to = format!(" -> {}[{}, {}]", pick(&["A", ""]), pick(&words), pick(&words));
        let mut chain =
            || format!("{} {} {}", pick(&words), pick(&["<", "<=", "=", ">", ">=", "<= j <", "!=", ""]), pick(&words));
        let conditions =
            [String::new(), ":".into(), format!(": {}", chain()), format!(": {} and {}", chain(), chain())];
        let condition = &conditions[seed as usize % 4];
        let (set, map) =
            (format!("{parameters}{{ {from} {condition} }}"), format!("{parameters}{{ {from}{to} {condition} }}"));
        let ours = [reader::set(&set).map(|set| set.text()), reader::map(&map).map(|map| map.text())];
        let theirs = |is_map| attempt(0, || if is_map { Map::read(&map)?.text() } else { Set::read(&set)?.text() });
        for (ours, is_map) in ours.into_iter().zip([false, true]) {
            *if ours.is_some() { &mut read } else { &mut refused } += 1;
            ours.into_iter().for_each(|ours| assert_eq!(ours, theirs(is_map), "{set} {map}"));
        }
    }
    assert!(read > ROUNDS && refused > ROUNDS, "{read} {refused}");
}

#[test]
fn a_thin_set_does_not_crash_isl() {
    let thin =
        "[n, m] -> { [i, j] : 3j = n + m - i - 3 and m >= n > i and i <= n + m - 3 <= 4i and 5i >= 6 - 7n + 2m }";
    let (set, known) = (Set::read(thin).unwrap(), Set::read("[n, m] -> { : 3m <= 5 + n }").unwrap());
    let simple = general::gist_params(&set, &known);
    assert!(simple.intersect_params(&known).is_equal(&set.intersect_params(&known)).unwrap());
}

#[test]
fn a_long_set_runs_out_of_budget_wherever_that_happens() {
    let constraints: String = (1..2000).map(|factor| format!(" and i + {factor}n >= 0")).collect();
    let text = format!("[n] -> {{ [i] : 0 <= i < n{constraints} }}");
    for budget in 1000..1100 {
        assert_eq!(attempt(budget, || text.parse::<Set>()).unwrap_err(), Error::Budget);
    }
}

#[test]
fn the_checker_takes_no_shortcut() {
    let mut region = crate::Builder::new("shift", &["N"]).unwrap();
    region.array("A", crate::Type::F64, &["N"]).unwrap();
    region.statement("{ S[i] : 0 < i < N }", "{ S[i] -> [i] }", "A[i] += A[i - 1];").unwrap();
    let (start, scop) = (ELIMINATIONS.get(), region.finish().unwrap());
    let result = crate::expand(&scop, &Default::default()).unwrap().scop;
    let before = ELIMINATIONS.get();
    assert!(before > start);
    let verdict = crate::check::check(&scop, &result, &Default::default()).unwrap();
    assert!(verdict.is_proved() && !verdict.runs.is_empty(), "{verdict}");
    assert!(without_shortcuts(|| reader::set("{ [i] : i > 0 }")).is_none());
    assert_eq!(ELIMINATIONS.get(), before);
    assert!(reader::set("{ [i] : i > 0 }").is_some());
}
