//! Bounds on the work of isl.
//!
//! Work is counted, never timed, so a budget runs out at the same point on every machine. Its unit is the *operation*:
//! an allocation or a pivot on small operands, which takes about a quarter of a microsecond. Steps on large matrices or
//! large numbers count as many operations.
//!
//! Budgets nest. If an attempt with a budget of 1,000 has spent 900, one inside it gets at most 100, whatever it asks
//! for, and what it spends is gone for both.

use std::cell::Cell;

use super::context::{Error, OnExit, Result, clear_error, pending_error};

/// The meter counts in finer units; see `isl/include/meter.h`.
const TICKS_PER_OPERATION: u64 = 256;

/// `struct isl_meter`.
#[repr(C)]
struct Meter {
    ticks: Cell<u64>,
    limit: Cell<u64>,
}

thread_local! {
    static IN_ATTEMPT: Cell<bool> = const { Cell::new(false) };
}

fn with_meter<T>(work: impl FnOnce(&Meter) -> T) -> T {
    declare! { fn isl_thread_meter() -> *const Meter; }
    // SAFETY: the meter lives as long as this thread, which alone uses it, and its fields are cells.
    work(unsafe { &*isl_thread_meter() })
}

/// Runs `work` with a budget of isl operations, and fails if any isl call in it failed, noticed or not.
///
/// Inside another attempt, the work is also charged to that one and bounded by it, but its failure does not spread.
/// A budget of 0 adds no limit of its own.
pub fn attempt<T, E: From<Error>>(
    operations: u64,
    work: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    if let Some(error) = pending_error().filter(|_| IN_ATTEMPT.get()) {
        return Err(error.into());
    }
    with_meter(|meter| {
        let (outer_limit, was_in_attempt) = (meter.limit.get(), IN_ATTEMPT.replace(true));
        let _restore = OnExit(|| {
            clear_error();
            meter.limit.set(outer_limit);
            IN_ATTEMPT.set(was_in_attempt);
        });
        clear_error();
        if operations != 0 {
            let own_limit = meter.ticks.get().saturating_add(operations.saturating_mul(TICKS_PER_OPERATION));
            meter.limit.set(own_limit.min(outer_limit));
        }
        let result = work();
        // isl's parser can report a spent budget as a syntax error.
        let is_spent = meter.ticks.get() >= meter.limit.get();
        match (result, pending_error().map(|error| if is_spent { Error::Budget } else { error })) {
            (Ok(_), Some(error)) | (_, Some(error @ Error::Budget)) => Err(error.into()),
            (result, _) => result,
        }
    })
}

/// Runs `work` outside the enclosing attempts, which neither bound it nor pay for it.
pub(crate) fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    with_meter(|meter| {
        let (ticks, limit) = (meter.ticks.get(), meter.limit.replace(u64::MAX));
        let _restore = OnExit(|| {
            meter.ticks.set(ticks);
            meter.limit.set(limit);
        });
        work()
    })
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

    /// The budget for a region with this many parameters, each of which makes an operation slower.
    pub(crate) fn with_parameters(self, count: usize) -> Budget {
        Budget(self.0.div_ceil(1 + count as u64 / 8))
    }

    /// An [`attempt`] with the budget for a part of a region that has this many accesses.
    pub(crate) fn attempt<T>(self, accesses: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
        attempt(self.times(1 + accesses as u64 / 100).0, work)
    }
}
