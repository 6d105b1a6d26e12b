//! What `-O` makes of each kind of loop, and schedules that a caller brings. Every result is proved and run.

use scop_expand::ContractError;
use scop_expand::frontend::ron;
use scop_expand::{Builder, Kind, LoopKind, Schedule, Scop, Type, check, contract, expand, report};
use serde_json::Value;

use crate::support::{files, project, stdout, tool};

/// Plans depend on the processor, so the tests name one.
const OPTIMIZE: [&str; 2] = ["-O", "--target=x86-64-v3"];

/// The first region of a file. The command fails unless it is proved.
fn optimized(file: &std::path::Path) -> Value {
    let mut command = tool();
    command.arg(file).arg("-I").arg(project("tests/kernels")).args(OPTIMIZE);
    let json = stdout(command.args(["--check", "--emit", "json"]));
    serde_json::from_str::<Value>(&json).unwrap()["scops"][0].clone()
}

fn kernel(body: &str) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let head = "void kernel(int n, int m, double a[restrict n][m], double b[restrict n][m], double out[restrict n])";
    let text = format!("{head} {{ double t, sum = 0, row[m + 1];\n#pragma scop\n{body}\n#pragma endscop\n}}");
    std::fs::write(&file, text).unwrap();
    file
}

/// The lines of the optimized C that hold `word`.
fn lines_with(word: &str, body: &str) -> Vec<String> {
    let code = stdout(tool().arg(kernel(body).path()).args(OPTIMIZE).args(["--emit", "c"]));
    code.lines().filter(|line| line.contains(word)).map(|line| line.trim().to_owned()).collect()
}

/// What each loop became, and the new arrays.
fn plan(body: &str) -> (Vec<String>, Vec<String>) {
    let region = optimized(kernel(body).path());
    let items = |key: &str| region[key].as_array().unwrap().iter();
    let new = items("arrays").filter(|array| array["expands"].is_string());
    let declaration = |array: &Value| format!("{}{}", array["name"], array["sizes"]).replace('"', "");
    (
        items("loops").map(|each| each["became"].as_str().unwrap_or_default().to_owned()).collect(),
        new.map(declaration).collect(),
    )
}

#[test]
fn the_outer_loop_of_every_kernel_gets_threads_and_no_storage_grows_with_it() {
    for file in files("tests/kernels/speed", "c") {
        let region = optimized(&file);
        let loops = region["loops"].as_array().unwrap();
        let freed = loops.iter().find(|each| each["freedom"] == "freed").unwrap();
        assert!(freed["became"].as_str().unwrap().starts_with("threads"), "{}", file.display());
        let arrays = region["arrays"].as_array().unwrap();
        assert!(
            arrays.iter().all(|array| array["expands"].is_null() || array["private"].is_number()),
            "{}",
            file.display()
        );
    }
}

#[test]
fn a_recurrence_gets_the_lanes_of_the_loop_around_it() {
    let (loops, arrays) = plan(
        "for (int i = 0; i < n; i++) { t = 0; for (int j = 0; j < m; j++) t = t * out[i] + a[0][j]; out[i] = t; }",
    );
    assert_eq!((loops, arrays), (vec!["threads, 32 lanes".into(), String::new()], vec!["t_lanes[32]".into()]));
}

#[test]
fn the_next_strip_is_prefetched_where_each_lane_has_a_row() {
    let sums = |cell| {
        format!("for (int i = 0; i < n; i++) {{ t = 0; for (int j = 0; j < m; j++) t = t / 2 + {cell}; out[i] = t; }}")
    };
    let prefetches = lines_with("prefetch", &sums("a[i][j]"));
    assert!(!prefetches.is_empty() && prefetches.iter().all(|line| line.contains("&a[")), "{prefetches:?}");
    assert!(lines_with("prefetch", &sums("a[0][j]")).is_empty());
}

#[test]
fn a_wider_target_gets_more_lanes() {
    let file = project("tests/kernels/speed/clenshaw.c");
    let lanes = ["armv8-a", "x86-64-v3", "x86-64-v4"].map(|target| {
        let report = stdout(tool().arg(&file).arg("-I").arg(project("tests/kernels")).args(["-O", "--target", target]));
        report.split_once("threads, ").unwrap().1.split_once(" lanes").unwrap().0.parse::<u32>().unwrap()
    });
    assert!(lanes.is_sorted() && lanes[0] < lanes[2], "{lanes:?}");
}

#[test]
fn a_sum_that_the_compiler_vectorizes_keeps_its_lanes() {
    let region = optimized(&project("tests/kernels/losses/inner_int_sum.c"));
    let became: Vec<_> = region["loops"].as_array().unwrap().iter().filter_map(|it| it["became"].as_str()).collect();
    assert!(became.iter().all(|became| !became.contains("lanes")), "{became:?}");
}

#[test]
fn every_plan_for_irregular_and_carrying_loops_is_proved() {
    for file in [files("tests/kernels/irregular", "c"), files("tests/kernels/carried", "c")].concat() {
        let region = optimized(&file);
        assert!(!region.is_null(), "{}", file.display());
    }
}

#[test]
fn a_nest_with_no_free_loop_gets_a_wavefront() {
    let (loops, _) = plan(
        "for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) a[i][j] = (a[i - 1][j] + a[i][j - 1]) / (2 + b[i][j]);",
    );
    assert!(loops[1].contains("skewed"), "{loops:?}");
}

#[test]
fn a_sum_at_the_end_of_the_body_stays_in_order_behind_the_threads() {
    let (loops, arrays) = plan(
        "for (int i = 0; i < n; i++) { t = 0; for (int j = 0; j < m; j++) t = t * out[i] + a[0][j]; sum += t; } out[0] = sum;",
    );
    assert!(loops[0].contains("threads") && loops[0].contains("split"), "{loops:?}");
    assert!(!arrays.is_empty() && arrays.iter().all(|array| !array.contains("[n")), "{arrays:?}");
}

#[test]
fn fusion_shrinks_a_row_to_a_scalar() {
    let (loops, arrays) = plan(
        "for (int i = 0; i < n; i++) { for (int j = 0; j < m; j++) row[j] = a[i][j] + 1; for (int j = 0; j < m; j++) b[i][j] = row[j] * row[j]; }",
    );
    assert_eq!(loops, ["threads", "fused", "fused"]);
    assert_eq!(arrays, ["row_local[]"]);
}

#[test]
fn a_plain_copy_is_forwarded_unless_its_source_changes() {
    let reverse = |to| {
        format!(
            "for (int i = 0; i < n; i++) {{ for (int j = 0; j < m; j++) row[j] = a[i][j]; for (int j = 0; j < m; j++) {to}[i][j] = row[m - 1 - j]; }}"
        )
    };
    assert!(plan(&reverse("b")).1.is_empty());
    assert_eq!(plan(&reverse("a").repeat(3)).1, ["row_local[m]"], "three nests share one buffer");
}

#[test]
fn a_strided_input_that_is_reused_is_packed() {
    let region = optimized(&project("tests/kernels/speed/kmeans.c"));
    assert!(region["arrays"].as_array().unwrap().iter().any(|array| array["name"] == "x_lanes"));
}

#[test]
fn a_dependence_that_only_an_empty_loop_has_does_not_count() {
    let (loops, _) = plan(
        "for (int i = 0; i < n; i++) { for (int j = 0; j < m; j++) row[j] = a[i][j] * 2; out[i] = row[0]; row[0] = i; }",
    );
    assert!(loops[0].starts_with("threads"));
}

#[test]
fn a_value_that_a_later_nest_may_read_is_not_made_private() {
    let (_, arrays) = plan(
        "for (int i = 0; i < m; i++) row[i] = 0;
         for (int i = 0; i < m; i++) if (a[0][i] > 1) row[i] = a[0][i];
         for (int i = 0; i < m; i++) b[0][i] = row[m - 1 - i];",
    );
    assert!(arrays.is_empty());
}

#[test]
fn an_inner_loop_whose_last_value_is_used_stays_serial_under_the_threads() {
    let (loops, _) = plan(
        "for (int i = 0; i < n; i++) { t = 0; for (int j = 0; j < m; j++) b[i][j] = t = a[i][j] * 2; out[i] = t; }",
    );
    assert!(loops[0].starts_with("threads") && loops[1].is_empty());
}

#[test]
fn a_file_with_nothing_to_gain_comes_back_as_it_is() {
    let file = project("tests/kernels/traps/conditional_carry.c");
    let output = stdout(tool().arg(&file).arg("-I").arg(project("tests/kernels")).args(["-O", "--emit", "c"]));
    assert_eq!(output, std::fs::read_to_string(file).unwrap());
}

/// `scop` with each time passed through `change`.
fn reordered(scop: &Scop, change: &str, loops: &[LoopKind]) -> Result<Scop, ContractError> {
    let mut schedule = Schedule::of(scop);
    for (position, statement) in scop.statements.iter().enumerate() {
        schedule.set(position, statement.schedule.then(&change.parse().unwrap()), loops);
    }
    let result = contract(&expand(scop, &Default::default()).unwrap(), &schedule)?;
    assert_eq!(check::check(scop, &result, &Default::default()).unwrap().unproved, None);
    Ok(result)
}

fn extra_bytes(scop: &Scop, result: &Scop) -> String {
    report::bytes(&result.arrays[scop.arrays.len()..]).unwrap()
}

#[test]
fn a_callers_schedule_gets_the_storage_that_it_needs() {
    let mut region = Builder::new("pairs", &["N"]).unwrap();
    region.array("A", Type::F64, &["N"]).unwrap();
    region.scalar("t", Kind::Value, Type::F64);
    region.statement("{ S[i] : 0 <= i < N }", "{ S[i] -> [i, 0] }", "t = A[i] + 1;").unwrap();
    region.statement("{ T[i] : 0 <= i < N }", "{ T[i] -> [i, 1] }", "A[i] = t * t;").unwrap();
    let scop = region.finish().unwrap();
    let bytes = |change, loops| extra_bytes(&scop, &reordered(&scop, change, loops).unwrap());
    assert_eq!(bytes("{ [i, s] -> [i, s] }", &[]), "0");
    assert_eq!(bytes("{ [i, s] -> [i, s] }", &[LoopKind::Threads]), "8");
    assert_eq!(bytes("{ [i, s] -> [-i, s] }", &[]), "8");
    assert_eq!(bytes("{ [i, s] -> [floor(i / 4), s, i] }", &[]), "32");
    assert_eq!(bytes("{ [i, s] -> [s, i] }", &[]), "8 * N");
    assert!(matches!(reordered(&scop, "{ [i, s] -> [i, -s] }", &[]), Err(ContractError::Illegal { .. })));
    assert!(matches!(reordered(&scop, "{ [i, s] -> [i] }", &[]), Err(ContractError::Invalid(_))));
}

#[test]
fn a_schedule_that_no_folding_suits_keeps_the_maximal_expansion() {
    let scop = ron::parse(
        r#"Scop(name: "skewed", parameters: ["N"], arrays: [(name: "A", element: F64, sizes: ["N + 1"])], statements: [
            (domain: "{ S[t, i] : 0 <= t < N and 0 <= i < N }", schedule: "{ S[t, i] -> [t, i] }", body: "A[i] = A[i + 1] * 0.5;")])"#,
    );
    let scop = scop.unwrap().scop;
    assert_eq!(extra_bytes(&scop, &reordered(&scop, "{ [t, i] -> [-i, t] }", &[]).unwrap()), "8 * N * N");
}

/// Three sweeps over local images, each of which reads the one before at random distances.
fn chain(rng: &mut fastrand::Rng) -> String {
    let mut sweep = |to: &str, from: &str, margin: i32| {
        let [up, down, side] = [(); 3].map(|()| rng.i32(-2..=2));
        let value = format!("{from}[y + {up}][x] * {from}[y + {down}][x + {side}]");
        format!(
            "for (int y = {margin}; y < n - {margin}; y++) for (int x = {margin}; x < m - {margin}; x++) {to}[y][x] = {value};"
        )
    };
    let sweeps = [sweep("first", "a", 2), sweep("second", "first", 4), sweep("b", "second", 6)];
    format!("{{ double first[n][m], second[n][m]; {} }}", sweeps.join("\n"))
}

#[test]
fn sweeps_that_hand_on_images_are_fused_and_keep_a_few_rows() {
    for seed in crate::support::seeds(4) {
        let (loops, arrays) = plan(&chain(&mut fastrand::Rng::with_seed(seed)));
        assert!(loops[0].contains("fused in blocks"), "seed {seed}: {loops:?}");
        assert!(arrays.len() == 2 && arrays.iter().all(|array| !array.contains("[n")), "seed {seed}: {arrays:?}");
    }
}

#[test]
fn a_sweep_in_place_with_a_saved_row_is_tiled_in_time() {
    let region = optimized(&project("tests/kernels/carried/saved_row.c"));
    assert_eq!(region["loops"][0]["became"], "time tiles, threads");
}

#[test]
fn a_table_of_intervals_is_filled_by_diagonals() {
    let region = optimized(&project("tests/kernels/studied/carried/rna_fold.c"));
    assert_eq!(region["loops"][0]["became"], "diagonals of 128, threads");
}

#[test]
fn a_size_that_is_a_remainder_gets_no_empty_time_tiles() {
    let last = "(int)((unsigned)m % 0x80000000u)";
    let sweeps = format!("for (int x = 0; x < {last} - 1; x++) out[x] = out[x] / 2 + 1; out[{last}] += 1;");
    let loops = lines_with("for (front", &format!("for (int s = 0; s < n; s++) {{ {sweeps} }}"));
    assert!(loops.is_empty(), "{loops:?}");
}
