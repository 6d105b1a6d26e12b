//! flang has no assembler, and aborts on inline assembly that is not empty. Its modules get intrinsics instead.

/// Keeps the effects on memory in order, as the assembly did.
const FENCE: &str = "  call void asm sideeffect \"\", \"~{memory}\"()\n";

/// Each piece of assembly in the runtime, and the lines that do the same. `$result` stands for the value that it
/// gives, and `$0` and `$1` for its arguments.
const EQUIVALENTS: [(&str, &[&str]); 6] = [
    ("stmxcsr $0", &["call void @llvm.x86.sse.stmxcsr(ptr $0)"]),
    ("ldmxcsr $0", &["call void @llvm.x86.sse.ldmxcsr(ptr $0)"]),
    ("pause", &["call void @llvm.x86.sse2.pause()"]),
    ("yield", &["call void @llvm.aarch64.hint(i32 1)"]),
    (
        "mrs $0, fpcr; mrs $1, fpsr",
        &[
            "%control = call i64 @llvm.aarch64.get.fpcr()",
            "%status = call i64 @llvm.aarch64.get.fpsr()",
            "%half = insertvalue { i64, i64 } poison, i64 %control, 0",
            "$result = insertvalue { i64, i64 } %half, i64 %status, 1",
        ],
    ),
    (
        "msr fpcr, $0; msr fpsr, $1",
        &["call void @llvm.aarch64.set.fpcr(i64 $0)", "call void @llvm.aarch64.set.fpsr(i64 $1)"],
    ),
];

/// New functions with intrinsics in place of their assembly.
pub(super) fn without_assembly(functions: &str) -> String {
    functions.split_inclusive('\n').map(|line| equivalent(line).unwrap_or_else(|| line.to_owned())).collect()
}

fn equivalent(line: &str) -> Option<String> {
    let (start, rest) = line.split_once(" asm sideeffect \"")?;
    let (_, lines) = EQUIVALENTS.iter().find(|(assembly, _)| rest.split('"').next() == Some(assembly))?;
    let text: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    let mut text = text.replace("$result", start.split_whitespace().next()?);
    let arguments = rest.rsplit('"').next()?.split([' ', ',', ')']).filter(|word| word.starts_with('%'));
    for (position, argument) in arguments.enumerate() {
        text = text.replace(&format!("${position}"), argument);
    }
    Some(format!("{FENCE}{text}{FENCE}"))
}
