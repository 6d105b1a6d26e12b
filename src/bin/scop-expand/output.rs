//! Files that are written whole or not at all.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// The most symbolic links that are followed, as in Linux.
const MAX_LINKS: usize = 40;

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
