//! Threads for the pipeline.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Room for the deepest input that the readers accept; only what is used is ever touched.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a new thread. Its isl context is new too, so what a budget allows depends on no earlier work.
pub(super) fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)
            .expect("the system has a thread to spare");
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(super) struct Pool<'a> {
    pub tasks: usize,
    /// 0 is one for each processor.
    pub jobs: usize,
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl Pool<'_> {
    /// The result of each task, in order.
    pub(super) fn map<T: Send>(&self, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let jobs = if self.jobs == 0 { thread::available_parallelism().map_or(1, usize::from) } else { self.jobs };
        let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            let claimed =
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&id| id < self.tasks);
            let results = claimed.map(|id| (id, apart(|| task(id))));
            results
                .inspect(|_| (self.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, self.tasks))
                .collect::<Vec<_>>()
        };
        let mut results = thread::scope(|scope| {
            let others: Vec<_> = (1..jobs.min(self.tasks)).map(|_| scope.spawn(work)).collect();
            let mut results = work();
            results.extend(
                others
                    .into_iter()
                    .flat_map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            );
            results
        });
        results.sort_by_key(|(id, _)| *id);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
