//! The thread's isl context, its errors and its budget.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_ulong};

use super::Id;
use super::binding::Raw;

/// Why isl gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The budget of the enclosing [`attempt`] ran out.
    #[error("the budget of isl operations ran out")]
    Budget,
    /// isl refused its operands; the text is isl's own.
    #[error("{0}")]
    Invalid(String),
}

/// An answer from isl.
pub type Result<T> = std::result::Result<T, Error>;

const ON_ERROR_CONTINUE: c_int = 1;
const ERROR_NONE: c_int = 0;
const ERROR_QUOTA: c_int = 6;

unsafe extern "C" {
    fn isl_options_set_on_error(context: Raw, value: c_int) -> c_int;
    fn isl_ctx_last_error(context: Raw) -> c_int;
    fn isl_ctx_last_error_msg(context: Raw) -> *const c_char;
    fn isl_ctx_reset_error(context: Raw);
    fn isl_ctx_get_max_operations(context: Raw) -> c_ulong;
    fn isl_ctx_set_max_operations(context: Raw, operations: c_ulong);
    fn isl_ctx_reset_operations(context: Raw);
    fn isl_version() -> *const c_char;
}

fn allocate() -> isl_rs::Context {
    let context = isl_rs::Context::alloc();
    // SAFETY: the context was just allocated.
    unsafe { isl_options_set_on_error(context.ptr as Raw, ON_ERROR_CONTINUE) };
    context
}

thread_local! {
    // isl counts the objects of a context and declines to free one that is in use, so none can dangle.
    static CONTEXT: RefCell<isl_rs::Context> = RefCell::new(allocate());
}

/// Calls its closure when a scope ends, also by a panic.
pub(super) struct OnExit<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        self.0();
    }
}

pub(super) fn context() -> Raw {
    CONTEXT.with_borrow(|context| context.ptr as Raw)
}

/// Runs `work` in a new context, so that what a budget allows depends on no earlier work. The bounds keep objects of
/// the two contexts apart.
pub(crate) fn afresh<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let enclosing = CONTEXT.replace(allocate());
    let result = work();
    CONTEXT.set(enclosing);
    result
}

/// Copies a string that isl keeps.
///
/// # Safety
/// `text` is null or a C string.
pub(super) unsafe fn copy_text(text: *const c_char) -> Option<String> {
    // SAFETY: by the contract.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// The error behind the latest poisoned result.
pub(super) fn last_error() -> Error {
    // SAFETY: the context is live, and its message is null or a static string.
    unsafe {
        match isl_ctx_last_error(context()) {
            ERROR_QUOTA => Error::Budget,
            _ => Error::Invalid(copy_text(isl_ctx_last_error_msg(context())).unwrap_or_else(|| "syntax error".into())),
        }
    }
}

/// Runs `work` with a budget of isl operations, which does not depend on the machine; 0 means no limit.
/// Fails if any isl call in `work` failed, noticed or not. A nested attempt has a budget of its own, its
/// failure does not spread, and it restarts the count of the enclosing one.
pub fn attempt<T, E: From<Error>>(
    operations: u64,
    work: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    let context = context();
    // SAFETY: the context lives until the enclosing `afresh` or the thread ends.
    let failure = || unsafe { (isl_ctx_last_error(context) != ERROR_NONE).then(last_error) };
    // SAFETY: as above.
    let restart = |operations| unsafe {
        isl_ctx_reset_error(context);
        isl_ctx_reset_operations(context);
        isl_ctx_set_max_operations(context, operations);
    };
    // SAFETY: as above.
    let enclosing = unsafe { isl_ctx_get_max_operations(context) };
    if let Some(error) = failure().filter(|_| enclosing != 0) {
        return Err(error.into());
    }
    restart(if operations == 0 { c_ulong::MAX } else { operations as c_ulong });
    let result = work();
    // isl's parser can report a spent budget as a syntax error, but no further allocation succeeds.
    let failed = failure().map(|error| if Id::new("#probe").name().is_none() { Error::Budget } else { error });
    restart(enclosing);
    match (result, failed) {
        (Ok(_), Some(error)) | (_, Some(error @ Error::Budget)) => Err(error.into()),
        (result, _) => result,
    }
}

/// The result of `work`, or `None` with the error forgotten if it is the first to fail, and not for its budget.
pub(super) fn optional<T>(work: impl FnOnce() -> T) -> Option<T> {
    let context = context();
    // SAFETY: the context lives until the enclosing `afresh` or the thread ends.
    unsafe {
        let (before, result) = (isl_ctx_last_error(context), work());
        if before != ERROR_NONE || matches!(isl_ctx_last_error(context), ERROR_NONE | ERROR_QUOTA) {
            return Some(result);
        }
        isl_ctx_reset_error(context);
        None
    }
}

/// The isl operations that a stage may spend on one array or loop nest, for every hundred accesses in it, so that
/// a long program is not mistaken for a hard one. Past it, that part is left alone with a remark. 0 is no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(pub u64);

impl Default for Budget {
    /// About a quarter of a second.
    fn default() -> Budget {
        Budget(1_000_000)
    }
}

impl Budget {
    pub(crate) fn times(self, factor: u64) -> Budget {
        Budget(self.0.saturating_mul(factor))
    }

    /// The budget for a region with this many parameters, each of which makes an operation dearer.
    pub(crate) fn with_parameters(self, count: usize) -> Budget {
        Budget(self.0.div_ceil(1 + count as u64 / 8))
    }

    /// An [`attempt`] at work on this many accesses.
    pub(crate) fn attempt<T>(self, accesses: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        attempt(self.times(1 + accesses as u64 / 100).0, work)
    }
}

/// The build of isl, which ends in its integer library: `IMath-32` is the fast one.
pub fn version() -> String {
    // SAFETY: `isl_version` returns a static string.
    unsafe { copy_text(isl_version()) }.unwrap_or_default().trim().replace("UNKNOWN", "isl")
}
