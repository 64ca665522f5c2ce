//! How every call runs: without the GIL, open to Ctrl-C, and with errors and panics turned into exceptions.

use std::cell::{Cell, RefCell};
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use subspan::input::Log;
use subspan::{Error, GalleryFault, Supervisor};

use crate::advice::{advised, explained};
use crate::fork::between_forks;

/// Looking for a signal takes the GIL, so it is done no more often than this.
const SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// A pool with the process that started it: threads do not survive a fork.
type Started = (u32, Arc<ThreadPool>);

/// The number of threads wanted, and their pool.
static POOL: Mutex<(usize, Option<Started>)> = Mutex::new((0, None));

#[pyfunction]
pub fn set_threads(count: usize) {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    pool.0 = count;
    if let Some(inherited) = pool.1.take().filter(|(owner, _)| *owner != std::process::id()) {
        std::mem::forget(inherited);
    }
}

fn pool(py: Python<'_>) -> PyResult<Arc<ThreadPool>> {
    let mut state = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = state.1.as_ref().filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(
        ThreadPoolBuilder::new()
            .num_threads(state.0)
            .build()
            .map_err(|error| exception(py, "SubspanError", error))?,
    );
    std::mem::forget(state.1.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

pub fn run<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> subspan::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(py)?;
    let (result, signal) = py.detach(|| {
        let (signal, looked) = (Rc::new(RefCell::new(None)), Cell::new(Instant::now()));
        let seen = signal.clone();
        let watch = move |_| {
            if seen.borrow().is_none() && looked.get().elapsed() >= SIGNALS_EVERY {
                seen.replace(Python::attach(|py| py.check_signals()).err());
                looked.set(Instant::now());
            }
            if seen.borrow().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let result = between_forks(|| {
            catch_unwind(AssertUnwindSafe(|| Supervisor::new(pool, watch).run(work)))
        });
        (result, signal.take())
    });
    match (signal, result) {
        (Some(signal), _) => Err(signal),
        (None, Ok(result)) => result.map_err(|error| raise(py, &error)),
        (None, Err(_)) => Err(exception(
            py,
            "SubspanError",
            "an internal error, described on standard error; please report it",
        )),
    }
}

pub fn raise(py: Python<'_>, error: &Error) -> PyErr {
    let class = match error.cause() {
        Error::Gallery(GalleryFault::Missing) => "MissingFileError",
        Error::Gallery(GalleryFault::Exists) => "GalleryExistsError",
        Error::Gallery(_) => "GalleryError",
        Error::Io(io) if io.kind() == ErrorKind::NotFound => "MissingFileError",
        Error::Io(_) => "FileError",
        Error::UnknownLabel(_) | Error::UnknownSample(_) => "UnknownLabelError",
        _ => "InputError",
    };
    exception(py, class, explained(error))
}

fn exception(py: Python<'_>, class: &str, message: impl ToString) -> PyErr {
    let made = py
        .import("subspan._errors")
        .and_then(|errors| errors.getattr(class)?.call1((message.to_string(),)));
    made.map_or_else(|failure| failure, PyErr::from_value)
}

pub fn warn(py: Python<'_>, message: impl ToString) -> PyResult<()> {
    py.import("subspan._errors")?.call_method1("warn", (message.to_string(),)).map(drop)
}

/// Raises a reader's first failure unless `tolerant`, and warns of everything else.
pub fn settle(py: Python<'_>, log: Log, tolerant: bool) -> PyResult<()> {
    for remark in &log.remarks {
        py.import("subspan._errors")?.call_method1("remark", (advised(remark, remark.advice),))?;
    }
    if let Some(failure) = log.failures.first().filter(|_| !tolerant) {
        return Err(raise(py, failure));
    }
    log.failures.iter().try_for_each(|failure| warn(py, explained(failure)))?;
    log.warnings.iter().try_for_each(|warning| warn(py, advised(warning, warning.advice())))
}

/// Results that are only data cross as JSON, so that Python gets exactly what the command prints.
pub fn plain<'py>(py: Python<'py>, value: &impl serde::Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text =
        serde_json::to_string(value).map_err(|error| exception(py, "SubspanError", error))?;
    py.import("json")?.call_method1("loads", (text,))
}
