//! `--check`, and the HTML report.

mod budgets;
mod faults;
mod html;
mod jscop;
mod transformations;
mod verdicts;

use scop_expand::frontend;
use scop_expand::scop::Scop;

/// A region over `N >= 0`. Arrays are in RON; a statement is its instances, its time and its body.
fn region(arrays: &[&str], statements: &[(&str, &str, &str)]) -> Scop {
    let statement = |(domain, time, body): &(&str, &str, &str)| {
        let instance = domain.split(':').next().unwrap();
        format!(r#"(domain: "{{ {domain} }}", schedule: "{{ {instance} -> {time} }}", body: "{body}"),"#)
    };
    let (arrays, statements) = (arrays.join(", "), statements.iter().map(statement).collect::<String>());
    let head = r#"name: "test", parameters: ["N"], context: "{ : N >= 0 }""#;
    frontend::ron::parse(&format!("Scop({head}, arrays: [{arrays}], statements: [{statements}])")).unwrap().scop
}

const A: &str = r#"(name: "A", element: F64, sizes: ["N"])"#;
const B: &str = r#"(name: "B", element: F64, sizes: ["N"])"#;
const KEYS: &str = r#"(name: "keys", element: I32, sizes: ["N"])"#;
const T: &str = r#"(name: "t", kind: Value, element: F64)"#;
