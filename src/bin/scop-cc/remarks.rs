//! What we tell the user: remarks in the compiler's format, report files, and advice.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use scop_expand::launcher::{FileReport, Finding};

use crate::call::{Call, Source, file_name};

/// Who has asked what became of the loops.
pub struct Audience<'a> {
    call: &'a Call,
    /// The value of `SCOP_REPORT`.
    folder: Option<PathBuf>,
}

impl<'a> Audience<'a> {
    pub fn of(call: &'a Call) -> Audience<'a> {
        Audience { call, folder: std::env::var_os("SCOP_REPORT").filter(|folder| !folder.is_empty()).map(Into::into) }
    }

    /// Whether anybody has.
    pub fn exists(&self) -> bool {
        self.folder.is_some()
            || [true, false].into_iter().any(|changed| self.clang(changed) || self.gcc(changed).is_some())
    }

    /// Whether clang's flags ask for the loops that changed, or for those that did not.
    fn clang(&self, changed: bool) -> bool {
        let pattern = self.call.last(if changed { "-Rpass=" } else { "-Rpass-missed=" });
        pattern.is_some_and(|pattern| pattern.contains("scop") || pattern.split('|').any(|it| matches!(it, "." | ".*")))
    }

    /// The same for gcc's flags, with the file that they name.
    fn gcc(&self, changed: bool) -> Option<&'a str> {
        self.call.all("-fopt-info").find_map(|flag| {
            let (options, file) = flag.split_once('=').unwrap_or((flag, "stderr"));
            let has = |names: &[&str]| options.split('-').any(|option| names.contains(&option));
            let kind =
                has(&["all", if changed { "optimized" } else { "missed" }]) || changed && !has(&["missed", "note"]);
            (kind && (has(&["loop", "optall"]) || !has(&["ipa", "inline", "omp", "vec"]))).then_some(file)
        })
    }

    pub fn tell(&self, source: &Source, mut report: FileReport) {
        for Finding { file, line, cause, message } in report.findings() {
            let (changed, place) =
                (cause.is_none(), format!("{}:{}:1", file.as_ref().unwrap_or(&source.path), line.unwrap_or(1)));
            if self.clang(changed) {
                say(&format!("{place}: remark: {message} [-Rpass{}=scop]", if changed { "" } else { "-missed" }));
            } else if let Some(file) = self.gcc(changed) {
                let remark = format!("{place}: {}: {message}\n", if changed { "optimized" } else { "missed" });
                let _ = match file {
                    "stderr" => io::stderr().write_all(remark.as_bytes()),
                    "stdout" | "-" => io::stdout().write_all(remark.as_bytes()),
                    _ => (std::fs::File::options().append(true).create(true).open(file))
                        .and_then(|mut file| file.write_all(remark.as_bytes())),
                };
            }
        }
        let Some(folder) = &self.folder else { return };
        report.source =
            Path::new(&source.path).canonicalize().unwrap_or(source.path.clone().into()).display().to_string();
        let name = format!("{}.{}.json", file_name(&source.path), digest((&report.source, self.call.output())));
        let written = std::fs::create_dir_all(folder).and_then(|()| {
            let mut file = AtomicWriteFile::open(folder.join(name))?;
            file.write_all(&serde_json::to_vec_pretty(&report)?).and_then(|()| file.commit())
        });
        if let Err(error) = written {
            say(&format!("scop-cc: cannot write a report to {}: {error}", folder.display()));
        }
    }
}

fn digest(key: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Prints a line in one piece, as other jobs of the build share the stream.
pub fn say(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Gives advice that holds for a whole build, unless it was given in this folder or in one above it. An empty file in
/// the user's cache is the record.
pub fn advise_once(advice: &str) {
    let home = || Some(PathBuf::from(std::env::var_os("HOME")?).join(".cache"));
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(home)
        .map(|cache| cache.join("scop-cc"));
    let is_known = cache.zip(std::env::current_dir().ok()).is_some_and(|(cache, here)| {
        let record = |folder: &Path| cache.join(digest((folder, advice)));
        let claim = || std::fs::create_dir_all(&cache).and_then(|()| std::fs::File::create_new(record(&here)));
        here.ancestors().any(|folder| record(folder).exists())
            || claim().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
    });
    if !is_known {
        say(&format!("scop-cc: note: loops are left as written: {advice}"));
    }
}
