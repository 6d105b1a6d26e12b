//! Running the compiler for our own ends, and finding out which one it is.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::call::Call;
use crate::{Refusal, Result};

/// The compiler, with nothing in its environment that would make it write a list of headers.
pub fn command(call: &Call) -> Command {
    without_header_lists(&call.compiler)
}

/// A command for `program`, without the variables that make a compiler write a list of headers.
pub fn without_header_lists(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
    command
}

/// Runs a command of ours and returns its standard output. Of its messages, only the first error is kept.
pub fn output(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| Refusal::Failure(format!("cannot run {program}: {error}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let error = messages.lines().find_map(|line| Some(line.split_once("error: ")?.1.to_owned()));
    Err(Refusal::Failure(format!("{program} failed: {}", error.unwrap_or(output.status.to_string()))))
}

/// The major version of a compiler that is clang or flang. The files around it tell, where they can, because asking
/// costs a tenth of a short compilation.
pub fn llvm_version(call: &Call) -> Option<u32> {
    let path = installed(&call.compiler).unwrap_or_default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_llvm = |name: &str| name.contains("clang") || name.contains("flang");
    if !is_llvm(&name) && ["g++", "gcc", "gfortran"].iter().any(|gnu| name.contains(gnu)) {
        return None;
    }
    let resources = path.parent().filter(|_| is_llvm(&name)).and_then(|bin| bin.join("../lib/clang").read_dir().ok());
    let versions = resources.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    if let [version] = versions.collect::<Vec<u32>>()[..] {
        return Some(version);
    }
    let answer = output(command(call).arg("--version")).ok()?;
    let (vendor, version) = answer.lines().next()?.split_once(" version ")?;
    version.split('.').next()?.parse().ok().filter(|_| is_llvm(vendor))
}

/// The file behind the name of a program.
fn installed(program: &str) -> Option<PathBuf> {
    let search = if program.contains('/') { ".".into() } else { std::env::var_os("PATH")? };
    std::env::split_paths(&search).map(|folder| folder.join(program)).find(|path| path.is_file())?.canonicalize().ok()
}
