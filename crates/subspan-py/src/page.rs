//! A finished report.

use std::path::PathBuf;

use pyo3::prelude::*;
use subspan::report::Report;

use crate::call::run;

#[pyclass(frozen, module = "subspan._native")]
pub struct Page(pub Report);

#[pymethods]
impl Page {
    fn html(&self, py: Python<'_>) -> PyResult<String> {
        run(py, || self.0.to_html())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.save(&path))
    }
}
