//! The example project under build systems.

use super::{Build, LAUNCHER};
use crate::support::{project, run};

/// Builds the project without the launcher and with it, and compares what the two programs print.
fn compare(build_with: impl Fn(&Build, Option<&str>)) -> Build {
    let (plain, fast) = (Build::new(), Build::new());
    build_with(&plain, None);
    build_with(&fast, Some(LAUNCHER));
    assert_eq!(fast.printed("columns 3"), plain.printed("columns 3"));
    assert_ne!(fast.read("columns"), plain.read("columns"));
    let summary = fast.summary("report");
    let changed = summary.split("\nLeft alone\n").next().unwrap();
    assert!(changed.starts_with("Files: 2.") && changed.contains("src/diffuse.c:"), "{summary}");
    fast
}

#[test]
fn make_builds_the_example_and_the_summary_tells_of_its_loops() {
    let build = compare(|build, launcher| {
        let mut make = build.command("make -j2 -f");
        make.arg(project("examples/project/Makefile")).arg(format!("CC={} gcc", launcher.unwrap_or_default()));
        assert!(run(make.env("SCOP_REPORT", "reports")).stderr.is_empty());
    });
    assert!(String::from_utf8(build.read("diffuse.d")).unwrap().contains("src/diffuse.c"));
    assert!(build.summary("report").contains("the call of `diffuse`"));
    assert!(build.summary("html").contains("<details><summary><b>1</b> the call of"));
}

#[test]
fn cmake_builds_the_example_with_clang() {
    compare(|build, launcher| {
        let mut configure = build.command("cmake -B . -DCMAKE_C_COMPILER=clang-22 -S");
        configure.arg(project("examples/project")).args(launcher.map(|it| format!("-DCMAKE_C_COMPILER_LAUNCHER={it}")));
        run(&mut configure);
        run(build.command("cmake --build .").env("SCOP_REPORT", build.path("reports")));
    });
}
