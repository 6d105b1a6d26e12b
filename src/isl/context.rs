//! The thread's isl context and its errors.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};

use super::binding::Raw;
use super::unmetered;

/// Why isl gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The budget of the enclosing [`attempt`](super::attempt) ran out.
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

declare! {
    fn isl_ctx_alloc() -> Raw;
    fn isl_ctx_free(context: Raw);
    fn isl_options_set_on_error(context: Raw, value: c_int) -> c_int;
    fn isl_ctx_last_error(context: Raw) -> c_int;
    fn isl_ctx_last_error_msg(context: Raw) -> *const c_char;
    fn isl_ctx_reset_error(context: Raw);
    fn isl_version() -> *const c_char;
}

/// Owns an `isl_ctx`.
struct OwnedContext(Raw);

impl OwnedContext {
    fn new() -> OwnedContext {
        // SAFETY: the second call gets a live context.
        unmetered(|| unsafe {
            let context = isl_ctx_alloc();
            assert!(!context.is_null(), "out of memory");
            isl_options_set_on_error(context, ON_ERROR_CONTINUE);
            OwnedContext(context)
        })
    }
}

impl Drop for OwnedContext {
    fn drop(&mut self) {
        // SAFETY: isl counts the objects of a context and declines to free one that is in use, so none can dangle.
        unsafe { isl_ctx_free(self.0) }
    }
}

thread_local! {
    static CONTEXT: RefCell<OwnedContext> = RefCell::new(OwnedContext::new());
}

/// Calls its closure when a scope ends, also by a panic.
pub(super) struct OnExit<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        self.0();
    }
}

pub(super) fn context() -> Raw {
    CONTEXT.with_borrow(|context| context.0)
}

/// Runs `work` in a new context, so that what a budget allows depends on no earlier work. The `Send` bounds keep
/// objects from passing between the two contexts.
pub(crate) fn afresh<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let mut enclosing = CONTEXT.replace(OwnedContext::new());
    let _restore = OnExit(|| CONTEXT.with_borrow_mut(|context| std::mem::swap(context, &mut enclosing)));
    work()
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

/// The error of any isl call since the last [`clear_error`].
pub(super) fn pending_error() -> Option<Error> {
    // SAFETY: the context is live.
    (unsafe { isl_ctx_last_error(context()) } != ERROR_NONE).then(last_error)
}

pub(super) fn clear_error() {
    // SAFETY: the context is live.
    unsafe { isl_ctx_reset_error(context()) }
}

/// Runs `work`, which the caller can do without. If isl fails in it, this clears the error and returns `None`. An
/// earlier error or a spent budget is kept, and the poisoned result is then returned.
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

/// The version of isl, followed by the name of its integer library.
pub fn version() -> String {
    // SAFETY: `isl_version` returns a static string.
    unsafe { copy_text(isl_version()) }.unwrap_or_default().trim().to_owned()
}
