//! Lets a process fork only between calls.
//!
//! A child has none of its parent's other threads, but every lock that they held: the gallery's, the
//! caches' and SQLite's. It would wait for them for ever. These counters are atomics for the same reason.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use pyo3::prelude::*;

const PAUSE: Duration = Duration::from_millis(1);

/// Threads that are inside a call, and threads that are forking.
static CALLING: AtomicUsize = AtomicUsize::new(0);
static FORKING: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// A signal handler may call, or fork, from inside a call.
    static IS_CALLING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which must not unwind, while no other thread forks. The GIL must be released.
pub fn between_forks<R>(work: impl FnOnce() -> R) -> R {
    if IS_CALLING.replace(true) {
        return work();
    }
    CALLING.fetch_add(1, SeqCst);
    while FORKING.load(SeqCst) > 0 {
        CALLING.fetch_sub(1, SeqCst);
        std::thread::sleep(PAUSE);
        CALLING.fetch_add(1, SeqCst);
    }
    let result = work();
    CALLING.fetch_sub(1, SeqCst);
    IS_CALLING.set(false);
    result
}

#[pyfunction]
pub fn before_fork(py: Python<'_>) {
    FORKING.fetch_add(1, SeqCst);
    let has_to_wait = || CALLING.load(SeqCst) > usize::from(IS_CALLING.get());
    while has_to_wait() {
        py.detach(|| std::thread::sleep(PAUSE));
    }
}

#[pyfunction]
pub fn after_fork_in_parent() {
    FORKING.fetch_sub(1, SeqCst);
}

#[pyfunction]
pub fn after_fork_in_child() {
    CALLING.store(IS_CALLING.get().into(), SeqCst);
    FORKING.store(0, SeqCst);
}
