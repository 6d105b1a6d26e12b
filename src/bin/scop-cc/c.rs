//! C goes from source to source.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::call::{Call, Source, file_name};
use crate::compiler;
use crate::optimizer::{self, Rewritten};
use crate::processor::Processor;
use crate::{Refusal, Result, ir};

/// The macros that the compiler defines under the user's flags.
struct Macros(BTreeMap<String, String>);

impl Macros {
    fn ask(call: &Call) -> Result<Macros> {
        let mut command = compiler::command(call);
        let text = compiler::output(command.args(call.settings()).args(["-w", "-dM", "-E", "-x", "c", "/dev/null"]))?;
        let definitions = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        Ok(Macros(definitions.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()))
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn processor(&self) -> Result<Processor> {
        // With 32-bit pointers or the x87's wide registers, it is not the architecture that we know.
        let is_usual = self.has("__LP64__") && self.0.get("__FLT_EVAL_METHOD__").is_none_or(|method| method == "0");
        let architecture = ["x86_64", "aarch64"].into_iter().find(|name| is_usual && self.has(&format!("__{name}__")));
        Processor::new(architecture.unwrap_or_default(), |name| self.has(&format!("__{}__", name.to_uppercase())))
    }
}

/// Optimizes a C file whose contents are `text`. `folder` is empty and ours.
pub fn rewrite(call: &Call, source: &Source, text: &str, folder: &Path) -> Result<Rewritten> {
    let macros = Macros::ask(call)?;
    if !macros.has("__GNUC__") || ["__INTEL_COMPILER", "__NVCOMPILER"].iter().any(|name| macros.has(name)) {
        return Err(Refusal::Advice("C is optimized only with gcc or clang".into()));
    }
    let (processor, is_clang) = (macros.processor()?, macros.has("__clang__"));
    let by_default = if is_clang || !macros.has("__STRICT_ANSI__") { "on" } else { "off" };
    let may_have_fma = processor.has_fma || ["target(", "target (", "target_clones"].iter().any(|it| text.contains(it));
    if may_have_fma && call.last("-ffp-contract=").unwrap_or(by_default) != "off" && !optimizer::has_fast_math(call) {
        // In clang's IR, the operations that it fuses are spelled out.
        return match is_clang && ir::check_compiler(call, source).is_ok() {
            true => ir::rewrite(call, source, None, folder),
            false => Err(optimizer::fusing()),
        };
    }
    let output = folder.join("new.c");
    let (report, is_changed) = optimizer::run(call, &processor, Path::new(&source.path), &output)?;
    let arguments = match is_changed {
        false => Vec::new(),
        true if is_clang => {
            let substitution = format!("{};{}", source.path, output.display());
            ["-Xclang", "-remap-file", "-Xclang", &substitution, &source.path].map(str::to_owned).into()
        }
        true => in_place_for_gcc(call, source, &output, &folder.join("mirror"))?,
    };
    Ok(Rewritten { report, arguments })
}

/// The arguments that make gcc compile `new` as if it stood where the source does: it finds the same headers, and
/// the object holds the same paths.
fn in_place_for_gcc(call: &Call, source: &Source, new: &Path, root: &Path) -> io::Result<Vec<String>> {
    let name = file_name(&source.path);
    let spelled = &source.path[..source.path.len() - name.len()];
    let mirrored = mirror(&Path::new(".").join(spelled).canonicalize()?, root)?;
    // This replaces the link to the source, not the source.
    std::fs::rename(new, mirrored.join(name))?;
    let mirrored = format!("{}/", mirrored.display());
    // gcc applies only one map to a path, so ours must do the work of the user's too.
    let map = |kind: &str| {
        let theirs = call.all("-f").filter_map(|flag| {
            let map = flag.strip_prefix("file").or(flag.strip_prefix(kind))?.strip_prefix("-prefix-map=")?;
            let (old, new) = map.rsplit_once('=')?;
            Some(format!("{new}{}", spelled.strip_prefix(old)?))
        });
        format!("-f{kind}-prefix-map={mirrored}={}", { theirs }.next_back().as_deref().unwrap_or(spelled))
    };
    Ok(vec![format!("{mirrored}{name}"), map("debug"), map("macro")])
}

/// Copies `folder` and those above it into `root`, with links for all that they hold. Returns the copy of `folder`.
fn mirror(folder: &Path, root: &Path) -> io::Result<PathBuf> {
    let copy = |folder: &Path| root.iter().chain(folder.iter().skip(1)).collect::<PathBuf>();
    std::fs::create_dir_all(copy(folder))?;
    for folder in folder.ancestors() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            match std::os::unix::fs::symlink(entry.path(), copy(folder).join(entry.file_name())) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
    }
    Ok(copy(folder))
}
