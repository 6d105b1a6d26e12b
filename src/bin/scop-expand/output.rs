//! Files that are written whole or not at all, and never over an input.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// The most symbolic links that are followed, as in Linux.
const MAX_LINKS: usize = 40;

/// Whether writing to `output` would replace the contents of `input`, under whatever names.
pub fn replaces(output: &Path, input: &Path) -> bool {
    output.is_file() && input.is_file() && same_file::is_same_file(output, input).unwrap_or(false)
}

/// The files that a rule for `make` depends on, as `cc -M` writes it.
pub fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut rest) = (vec![Vec::new()], rule);
    while let [first, after @ ..] = rest {
        rest = match (first, after) {
            (b'\\', [escaped @ (b' ' | b'#'), after @ ..]) | (b'$', [escaped @ b'$', after @ ..]) => {
                words.last_mut().expect("it starts with one").push(*escaped);
                after
            }
            (b'\\', [b'\n', ..]) | (b' ' | b'\n', _) => {
                words.push(Vec::new());
                after
            }
            _ => {
                words.last_mut().expect("it starts with one").push(*first);
                after
            }
        };
    }
    words.into_iter().skip(1).filter(|word| !word.is_empty()).map(|word| OsString::from_vec(word).into()).collect()
}

/// Writes to a file, or to standard output. A reader that has gone away is no error.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> io::Result<()> {
    let written = match path.map(destination).transpose()? {
        None => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Some(Destination::Stream(path)) => std::fs::File::options().append(true).open(path)?.write_all(bytes),
        Some(Destination::File(path)) => {
            AtomicWriteFile::open(path).and_then(|mut file| file.write_all(bytes).and_then(|()| file.commit()))
        }
    };
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

enum Destination {
    /// A device, a pipe, or a file that the shell has opened for us. It cannot be replaced.
    Stream(PathBuf),
    /// A regular file, which need not exist.
    File(PathBuf),
}

/// Follows symbolic links, also one that leads nowhere yet.
fn destination(path: &Path) -> io::Result<Destination> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        let is_descriptor = folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev"));
        if is_descriptor || path.metadata().is_ok_and(|target| !target.is_file()) {
            return Ok(Destination::Stream(path));
        }
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(Destination::File(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a cycle"))
}
