//! A temporary folder that is gone however the process ends.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

/// Makes the folder. On a signal that ends a build, it is removed and the process dies of that signal.
pub fn folder() -> io::Result<TempDir> {
    let ignored = ignored_signals();
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    let mut signals = Signals::new(fatal)?;
    let folder = tempfile::Builder::new().prefix("scop-cc.").tempdir_in(std::path::absolute(std::env::temp_dir())?)?;
    let path = folder.path().to_owned();
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // The main thread may add a file while the first attempt runs.
            let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_dir_all(&path));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(folder)
}

/// A bit for each signal that we were told to ignore, as by `nohup`. A handler would undo that for the compiler too.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}
