//! What generated IR assumes about the runtime.

use std::process::Command;

use scop_expand::codegen::RECORD_WORDS;

use super::Bench;
use crate::support::{CLANG, project, run};

#[test]
fn a_record_in_ir_is_as_large_as_the_struct_of_the_runtime() {
    let bench = Bench::new();
    let assertion = format!("_Static_assert(sizeof(struct scop_record) == 8 * {RECORD_WORDS}, \"RECORD_WORDS\");");
    let source = bench.file("record.c", &format!("#include \"runtime.h\"\n{assertion}\n"));
    run(Command::new(CLANG).args(["-fsyntax-only", "-I"]).arg(project("src/codegen/runtime")).arg(source));
}
