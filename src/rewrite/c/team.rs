//! New code for a loop under `#pragma omp for`, whose iterations the threads of an existing team share.
//!
//! Two loops of one length with a static schedule give each thread the same iterations. So a first loop with a trivial
//! body, which compilers reduce to a formula, tells a thread its block, and the new version runs on that block. Every
//! thread then meets the original loop, with its clauses and its barrier, and skips the body if its work is done.

use crate::frontend::c::ThreadBlock;

/// The text around the new version and inside the original loop.
pub struct Frame {
    pub before: String,
    /// What stands in for the original code in the new version.
    pub fallback: String,
    /// What goes before the body of the original loop.
    pub test: String,
    pub after: String,
}

/// The frame for one loop. The names that it declares start with `symbol`.
pub fn frame(block: &ThreadBlock, symbol: &str, indent: &str) -> Frame {
    let ThreadBlock { header, counter, ty, step, bounds: [from, to], .. } = block;
    let (count, done) = (format!("{symbol}_count"), format!("{symbol}_done"));
    let before = format!(
        "{indent}{{\n\
         {indent}{ty} {from} = 0, {to} = 0;\n\
         {indent}long {count} = 0, {done} = 1;\n\
         #pragma omp for schedule(static) nowait\n\
         {indent}{header} {to} = {counter} + 1, {count}++;\n\
         {indent}if ({count}) {from} = ({ty})({to} - 1 - ({count} - 1) * {step});\n"
    );
    Frame {
        before,
        fallback: format!("{indent}{done} = 0;\n"),
        test: format!("{indent}if ({done}) {{}} else\n"),
        after: format!("{indent}}}\n"),
    }
}
