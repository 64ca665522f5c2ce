//! Answers, on their way to Python.

use std::sync::Arc;

use pyo3::prelude::*;
use subspan::{Answer, Options, Query, Result};

use crate::advice::explained;
use crate::call::{raise, warn};

/// What a report needs to show one answer.
#[pyclass(frozen, module = "subspan._native")]
pub struct Evidence {
    pub name: String,
    pub outcome: Result<(Arc<Query>, Answer)>,
    pub options: Options,
}

/// The fields of Python's `Answer`, in order. A tuple is much quicker to unpack than a dictionary.
#[derive(IntoPyObject)]
pub struct AnswerFields(Verdict, Details);

/// Label, confidence, matches and reason.
#[derive(Default, IntoPyObject)]
struct Verdict(Option<String>, f64, Vec<(String, f64)>, Option<&'static str>);

/// Frames, frames used, width, height, note, name, error, box, angle, best frame and evidence.
#[derive(IntoPyObject)]
struct Details(
    usize,
    usize,
    usize,
    usize,
    Option<String>,
    String,
    Option<String>,
    Option<(f64, f64, f64, f64)>,
    Option<f64>,
    Option<usize>,
    Evidence,
);

#[pymethods]
impl Evidence {
    /// What the confidence was made of, for the script that fits the prior.
    fn terms(&self) -> Vec<(&'static str, f32)> {
        self.outcome.as_ref().map_or(Vec::new(), |(_, answer)| answer.terms().to_vec())
    }
}

impl Evidence {
    /// A query that failed raises its error, unless `tolerant`.
    pub fn fields(self, py: Python<'_>, tolerant: bool) -> PyResult<AnswerFields> {
        let name = self.name.clone();
        let answer = match &self.outcome {
            Ok((_, answer)) => answer,
            Err(error) if !tolerant => return Err(raise(py, error)),
            Err(error) => {
                warn(py, explained(error))?;
                let error = Some(explained(error));
                return Ok(AnswerFields(
                    Verdict::default(),
                    Details(0, 0, 0, 0, None, name, error, None, None, None, self),
                ));
            }
        };
        let matches =
            answer.matches.iter().map(|found| (found.label.clone(), found.score)).collect();
        let reason = answer.reason.map(|reason| reason.name());
        let note = answer.note.map(|note| note.to_string());
        Ok(AnswerFields(
            Verdict(answer.label.clone(), answer.confidence, matches, reason),
            Details(
                answer.frames,
                answer.frames_used,
                answer.width,
                answer.height,
                note,
                name,
                None,
                answer.region.map(|region| region.to_array().into()),
                answer.angle,
                answer.best_frame,
                self,
            ),
        ))
    }
}
