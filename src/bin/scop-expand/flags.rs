//! The flags of a C compiler among our own options. They have one dash and long names, which clap cannot read.

use std::ffi::OsString;
use std::path::PathBuf;

/// These take a value, joined or as the next argument.
const WITH_VALUE: [&str; 7] = ["-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros", "-U"];
/// These stand for all that start so.
const FAMILIES: [&str; 10] =
    ["-std=", "-f", "-m", "-W", "-g", "-pthread", "-pedantic", "-ansi", "-nostdinc", "--sysroot="];

/// What the command line says to the C compiler.
#[derive(Default)]
pub struct CompilerFlags {
    /// For the preprocessor, in order.
    pub flags: Vec<String>,
    /// The compiler that follows `--cc`. Its flags are all that the output will be compiled with.
    pub compiler: Option<String>,
    /// Whether `-MD` asks for a dependency file.
    pub lists_dependencies: bool,
    /// The value of `-MF`.
    pub dependency_file: Option<PathBuf>,
}

impl CompilerFlags {
    /// Takes the compiler's flags from a command line, and returns the rest beside them.
    pub fn split(arguments: impl IntoIterator<Item = OsString>) -> Result<(CompilerFlags, Vec<OsString>), String> {
        let (mut arguments, mut taken, mut ours) = (arguments.into_iter(), CompilerFlags::default(), Vec::new());
        let as_text = |word: OsString| word.into_string().map_err(|word| format!("{word:?} is not UTF-8"));
        while let Some(argument) = arguments.next() {
            let flag = argument.to_str().unwrap_or_default();
            let mut value = || arguments.next().ok_or_else(|| format!("`{flag}` needs a value"));
            match flag {
                "--" => ours.extend(std::iter::once(argument).chain(&mut arguments)),
                "--cc" => {
                    taken.compiler = Some(as_text(value()?)?);
                    taken.flags.extend(arguments.by_ref().map(as_text).collect::<Result<Vec<_>, _>>()?);
                }
                "-MD" | "-MMD" => taken.lists_dependencies = true,
                "-MF" => taken.dependency_file = Some(value()?.into()),
                _ if flag.starts_with("-MF") => taken.dependency_file = Some(flag[3..].into()),
                // `-U` undoes an earlier `-D`, so the two must stay in order.
                _ if flag == "-D" || WITH_VALUE.contains(&flag) => {
                    taken.flags.extend([flag.into(), as_text(value()?)?])
                }
                "-O0" | "-O1" | "-Os" | "-Oz" | "-Og" => taken.flags.push(flag.into()),
                "-O2" | "-O3" | "-Ofast" => {
                    taken.flags.push(flag.into());
                    ours.push("-O".into());
                }
                _ if WITH_VALUE.iter().chain(&FAMILIES).chain(&["-D"]).any(|start| flag.starts_with(start)) => {
                    taken.flags.push(flag.into());
                }
                _ => ours.push(argument),
            }
        }
        Ok((taken, ours))
    }

    /// The value of the last `-march=`.
    pub fn processor(&self) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-march="))
    }
}
