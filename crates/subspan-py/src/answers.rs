//! Answers, on their way to Python.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};
use subspan::{Answer, Options, Query, Result};

use crate::advice::explained;
use crate::call::{raise, warn};

const MODULE: &str = "subspan._answers";

/// What a report needs to show one answer.
#[pyclass(frozen, module = "subspan._native")]
pub struct Evidence {
    pub name: String,
    pub outcome: Result<(Arc<Query>, Answer)>,
    pub options: Options,
}

#[pymethods]
impl Evidence {
    /// What the confidence was made of, for the script that fits the prior.
    fn terms(&self) -> Vec<(&'static str, f32)> {
        self.outcome.as_ref().map_or(Vec::new(), |(_, answer)| answer.terms().to_vec())
    }
}

impl Evidence {
    /// Python's `Answer`. A query that failed raises its error, unless `tolerant`.
    pub fn answer(self, py: Python<'_>, tolerant: bool) -> PyResult<Py<PyAny>> {
        static ANSWER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static FAILED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let evidence = Bound::new(py, self)?;
        let Self { name, outcome, .. } = evidence.get();
        let answer = match outcome {
            Ok((_, answer)) => answer,
            Err(error) if !tolerant => return Err(raise(py, error)),
            Err(error) => {
                warn(py, explained(error))?;
                let failed = FAILED.import(py, MODULE, "failed")?;
                return Ok(failed.call1((name, explained(error), &evidence))?.unbind());
            }
        };
        // In the order of the class's fields, which is much quicker than by name.
        let fields = [
            answer.label.as_deref().into_py_any(py)?,
            answer.confidence.into_py_any(py)?,
            matches(py, answer)?.into_py_any(py)?,
            answer.reason.map(|reason| reason.name()).into_py_any(py)?,
            answer.frames.into_py_any(py)?,
            answer.frames_used.into_py_any(py)?,
            answer.width.into_py_any(py)?,
            answer.height.into_py_any(py)?,
            answer.note.map(|note| note.to_string()).into_py_any(py)?,
            name.into_py_any(py)?,
            py.None(),
            answer.region.map(|region| <(_, _, _, _)>::from(region.to_array())).into_py_any(py)?,
            answer.angle.into_py_any(py)?,
            answer.best_frame.into_py_any(py)?,
            (&evidence).into_py_any(py)?,
        ];
        Ok(ANSWER.import(py, MODULE, "Answer")?.call1(PyTuple::new(py, fields)?)?.unbind())
    }
}

fn matches<'py>(py: Python<'py>, answer: &Answer) -> PyResult<Bound<'py, PyList>> {
    static MATCH_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let match_of = MATCH_OF.import(py, MODULE, "match_of")?;
    let each = answer.matches.iter().map(|found| match_of.call1(((&found.label, found.score),)));
    PyList::new(py, each.collect::<PyResult<Vec<_>>>()?)
}
