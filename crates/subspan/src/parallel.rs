//! Spreads work over threads, and lets the caller watch and interrupt it.
//!
//! Work is always split the same way whatever the number of threads, so results do not depend on it.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::LocalKey;
use std::time::Duration;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::error::{Error, Result};

const WATCH_EVERY: Duration = Duration::from_millis(50);

/// How far one stage of a call has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as "reading".
    pub stage: &'static str,
    /// Steps finished.
    pub done: usize,
    /// Steps in all; 0 if unknown.
    pub total: usize,
}

/// Runs calls on a chosen thread pool, and reports their progress to the calling thread.
///
/// Without one, calls use the current rayon pool and cannot be interrupted.
pub struct Supervisor {
    pool: Arc<ThreadPool>,
    watch: Box<dyn Fn(Progress) -> ControlFlow<()>>,
}

thread_local! {
    static CURRENT: RefCell<Option<Rc<Supervisor>>> = const { RefCell::new(None) };
    /// On a pool's thread: the flag of the call whose step is running, which nested steps share.
    static INTERRUPTED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Sets a thread-local value until it is dropped.
struct Scoped<T: 'static>(&'static LocalKey<RefCell<Option<T>>>, Option<T>);

impl<T> Scoped<T> {
    fn set(key: &'static LocalKey<RefCell<Option<T>>>, value: T) -> Self {
        Self(key, key.replace(Some(value)))
    }
}

impl<T> Drop for Scoped<T> {
    fn drop(&mut self) {
        self.0.set(self.1.take());
    }
}

impl Supervisor {
    /// If `watch` breaks, the running call ends with [`Error::Interrupted`].
    pub fn new(
        pool: Arc<ThreadPool>,
        watch: impl Fn(Progress) -> ControlFlow<()> + 'static,
    ) -> Self {
        Self { pool, watch: Box::new(watch) }
    }

    /// Supervises every call that `work` makes on this thread.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        let _current = Scoped::set(&CURRENT, Rc::new(self));
        work()
    }
}

/// Lets a long sequential loop report progress and be interrupted.
pub(crate) fn checkpoint(stage: &'static str, done: usize, total: usize) -> Result<()> {
    let interrupted = match CURRENT.with_borrow(Clone::clone) {
        Some(supervisor) => (supervisor.watch)(Progress { stage, done, total }).is_break(),
        None => {
            INTERRUPTED.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Relaxed)))
        }
    };
    if interrupted { Err(Error::Interrupted) } else { Ok(()) }
}

/// Applies `step` to every item in parallel. The error returned is that of the earliest item.
pub(crate) fn map<T: Send, R: Send>(
    stage: &'static str,
    items: impl IntoIterator<Item = T>,
    step: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let items: Vec<T> = items.into_iter().collect();
    let total = items.len();
    if total <= 1 {
        // Waking another thread would cost as much as answering a query.
        return items.into_iter().map(step).collect();
    }
    let (done, interrupted) =
        (AtomicUsize::new(0), INTERRUPTED.with_borrow(Clone::clone).unwrap_or_default());
    let mut results = Vec::new();
    let mut items = Some(items);
    supervise(stage, total, &done, &interrupted, &mut || {
        let steps =
            items.take().unwrap_or_default().into_par_iter().with_max_len(1 + total / 256).map(
                |item| {
                    if interrupted.load(Relaxed) {
                        return Err(Error::Interrupted);
                    }
                    let _flag = Scoped::set(&INTERRUPTED, interrupted.clone());
                    let result = step(item);
                    done.fetch_add(1, Relaxed);
                    result
                },
            );
        results = steps.collect();
    });
    if interrupted.load(Relaxed) {
        return Err(Error::Interrupted);
    }
    results.into_iter().collect()
}

fn supervise(
    stage: &'static str,
    total: usize,
    done: &AtomicUsize,
    interrupted: &AtomicBool,
    work: &mut (dyn FnMut() + Send),
) {
    let Some(supervisor) = CURRENT.with_borrow(Clone::clone) else {
        return work();
    };
    let watch = || {
        if checkpoint(stage, done.load(Relaxed), total).is_err() {
            interrupted.store(true, Relaxed);
        }
    };
    watch();
    let (running, finished) = mpsc::channel::<()>();
    supervisor.pool.in_place_scope(|scope| {
        scope.spawn(move |_| {
            let _running = running;
            work();
        });
        while finished.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
            watch();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watcher_that_breaks_stops_the_remaining_steps() {
        let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
        let steps = AtomicUsize::new(0);
        let watch = |progress: Progress| {
            if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let result = Supervisor::new(pool, watch).run(|| {
            map("waiting", 0..10_000, |_| {
                std::thread::sleep(Duration::from_millis(2));
                Ok(steps.fetch_add(1, Relaxed))
            })
        });
        assert!(matches!(result, Err(Error::Interrupted)));
        assert!(steps.into_inner() < 10_000);
    }

    #[test]
    fn the_earliest_error_wins() {
        let result = map("failing", 0..100, |i| {
            if i % 10 == 7 { Err(Error::invalid("i", i, "lucky")) } else { Ok(i) }
        });
        assert_eq!(result.unwrap_err().to_string(), "i is 7, but must be lucky");
    }
}
