//! The flags of a C compiler among our own options. They have one dash and long names, which clap cannot read.

use std::ffi::OsString;
use std::path::PathBuf;

/// The flags that take a value, joined or as the next argument.
const WITH_VALUE: [&str; 8] = ["-D", "-U", "-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros"];
/// The prefixes of the other flags.
const FAMILIES: [&str; 10] =
    ["-std=", "-f", "-m", "-W", "-g", "-pthread", "-pedantic", "-ansi", "-nostdinc", "--sysroot="];

/// What the command line says to the C compiler.
#[derive(Default)]
pub struct CompilerFlags {
    /// The flags for the preprocessor. Their order matters, since `-U` undoes an earlier `-D`.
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
                _ if let Some(file) = flag.strip_prefix("-MF") => taken.dependency_file = Some(file.into()),
                _ if WITH_VALUE.contains(&flag) => taken.flags.extend([flag.into(), as_text(value()?)?]),
                "-O0" | "-O1" | "-Os" | "-Oz" | "-Og" => taken.flags.push(flag.into()),
                "-O2" | "-O3" | "-Ofast" => {
                    taken.flags.push(flag.into());
                    ours.push("-O".into());
                }
                _ if WITH_VALUE.iter().chain(&FAMILIES).any(|start| flag.starts_with(start)) => {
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
