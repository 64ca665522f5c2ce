//! Comparisons and evaluations, each with its page.

use std::collections::HashMap;
use std::path::PathBuf;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use subspan::evaluate::{Experiment, Plan, Subject};
use subspan::input::Reader;
use subspan::report::Report;
use subspan::{Error, Result, compare_every_way};

use crate::arguments::{
    GroupArgument, Groups, OptionsArgument, ReadingArgument, SettingsArgument, count, matrix,
    shrinking,
};
use crate::call::{plain, run, settle};
use crate::gallery::Layout;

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

#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    groups: [GroupArgument<'py>; 2],
    how: (OptionsArgument, ReadingArgument, SettingsArgument),
    projection: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<(Bound<'py, PyAny>, Page)> {
    let (options, reading, settings) = how;
    let (groups, projection) = (Groups::borrow(&groups)?, projection.as_ref().map(matrix));
    let (found, page, log) = run(py, || {
        let (is_one_method, options, settings, groups) =
            (options.method.is_some(), options.get()?, settings.get()?, groups.get()?);
        let (reader, shrinking) =
            (reading.reader(settings)?, shrinking(options.kernel, projection));
        let (a, b) = (reader.set(&groups[0])?, reader.set(&groups[1])?);
        let found = if is_one_method {
            vec![subspan::compare(&a, &b, settings, &options, &shrinking)?]
        } else {
            compare_every_way(&a, &b, settings, &options, &shrinking)?
        };
        let mut page = Report::new("Comparison");
        page.add_comparison(
            [(&groups[0].name, &a), (&groups[1].name, &b)],
            &found,
            &options,
            &shrinking,
        )?;
        Ok((found, page, reader.take_log()))
    })?;
    settle(py, log, reading.tolerant)?;
    Ok((plain(py, &found)?, Page(page)))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PlanArgument {
    experiment: String,
    methods: Vec<String>,
    sizes: Vec<String>,
    noise: Vec<f64>,
    kernels: Vec<String>,
    frames: i64,
    seed: u64,
    rank: Option<i64>,
    center: Option<bool>,
    false_accept: f64,
    has_detail: bool,
}

impl PlanArgument {
    fn get(self, settings: &SettingsArgument) -> Result<Plan> {
        fn parsed<T: std::str::FromStr<Err = Error>>(names: &[String]) -> Result<Vec<T>> {
            names.iter().map(|name| name.parse()).collect()
        }
        let (experiment, mut settings): (Experiment, _) =
            (self.experiment.parse()?, settings.get()?);
        if !self.has_detail {
            settings.detail = experiment.usual_detail();
        }
        let (methods, sizes, kernels) =
            (parsed(&self.methods)?, parsed(&self.sizes)?, parsed(&self.kernels)?);
        let (frames, rank) = (
            count("the number of frames", self.frames)?,
            self.rank.map(|rank| count("the rank", rank)).transpose()?,
        );
        let Self { noise, seed, center, false_accept, .. } = self;
        Ok(Plan {
            experiment,
            methods,
            sizes,
            noise,
            kernels,
            frames,
            seed,
            rank,
            center,
            false_accept,
            settings,
        })
    }
}

/// Labelled pictures: files to be sorted into groups, and groups.
type Data<'py> = (Option<Layout>, Vec<GroupArgument<'py>>);

/// Returns the evaluation as data, each table as CSV, and the page.
#[pyfunction]
pub fn evaluate<'py>(
    py: Python<'py>,
    data: Data<'py>,
    queries: Option<Data<'py>>,
    how: (PlanArgument, ReadingArgument, SettingsArgument),
) -> PyResult<(Bound<'py, PyAny>, HashMap<&'static str, String>, Page)> {
    let (plan, reading, settings) = how;
    let data = (&data.0, Groups::borrow(&data.1)?);
    let queries = queries
        .as_ref()
        .map(|(layout, groups)| PyResult::Ok((layout, Groups::borrow(groups)?)))
        .transpose()?;
    let read = |reader: &Reader,
                (layout, groups): &(&Option<Layout>, Groups<'_>)|
     -> Result<Vec<Subject>> {
        reader.subjects(
            &layout.as_ref().map_or_else(|| groups.get(), |layout| layout.groups(reader))?,
        )
    };
    let (plan, subjects, queries, log) = run(py, || {
        let plan = plan.get(&settings)?;
        let reader = reading.reader(plan.settings)?;
        Ok((
            plan,
            read(&reader, &data)?,
            queries.as_ref().map(|queries| read(&reader, queries)).transpose()?,
            reader.take_log(),
        ))
    })?;
    settle(py, log, reading.tolerant)?;
    let (evaluation, page) = run(py, || {
        let (evaluation, mut page) = (
            subspan::evaluate::evaluate(&subjects, queries.as_deref(), &plan)?,
            Report::new("Evaluation"),
        );
        page.add_evaluation(&evaluation).map(|()| (evaluation, page))
    })?;
    Ok((
        plain(py, &evaluation)?,
        evaluation.tables.iter().map(|table| (table.name, table.to_csv())).collect(),
        Page(page),
    ))
}
