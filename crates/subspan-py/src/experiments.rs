//! Comparisons and evaluations, each with its page.

use std::collections::HashMap;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use subspan::evaluate::{Experiment, Plan, Subject};
use subspan::input::Reader;
use subspan::report::Report;
use subspan::{Error, Result, Settings, compare_every_way};

use crate::arguments::{
    GroupArgument, Groups, Keywords, Layout, ReadingArgument, count, matrix, shrinking,
};
use crate::call::{plain, run, settle};
use crate::gallery::Gallery;
use crate::page::Page;

#[pyfunction]
pub fn compare<'py>(
    py: Python<'py>,
    groups: [GroupArgument<'py>; 2],
    how: (Keywords, ReadingArgument, Keywords),
    projection: Option<PyReadonlyArray2<'py, f64>>,
) -> PyResult<(Bound<'py, PyAny>, Page)> {
    let (options, reading, settings) = how;
    let (groups, projection) = (Groups::borrow(&groups)?, projection.as_ref().map(matrix));
    let (found, page, log) = run(py, || {
        let is_one_method = options.has("method");
        let options = options.options()?;
        let settings = settings.settings_over(Settings::full_size())?;
        let groups = groups.get()?;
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
    frames: Option<i64>,
    camera: String,
    slack: Option<f64>,
    seed: u64,
    rank: Option<i64>,
    center: Option<bool>,
    false_accept: Option<f64>,
}

impl PlanArgument {
    /// The settings are those of a `gallery`, if there is one, but for any that are given.
    fn get(self, settings: &Keywords, gallery: Option<Settings>) -> Result<Plan> {
        fn parsed<T: std::str::FromStr<Err = Error>>(names: &[String]) -> Result<Vec<T>> {
            names.iter().map(|name| name.parse()).collect()
        }
        let usual = Plan::default();
        let experiment: Experiment = self.experiment.parse()?;
        Ok(Plan {
            experiment,
            methods: parsed(&self.methods)?,
            sizes: parsed(&self.sizes)?,
            noise: self.noise,
            kernels: parsed(&self.kernels)?,
            frames: self
                .frames
                .map_or(Ok(usual.frames), |frames| count("the number of frames", frames))?,
            camera: self.camera.parse()?,
            slack: self.slack.unwrap_or(usual.slack),
            seed: self.seed,
            rank: self.rank.map(|rank| count("the rank", rank)).transpose()?,
            center: self.center,
            false_accept: self.false_accept.unwrap_or(usual.false_accept),
            settings: settings.settings_over(
                gallery.unwrap_or(Settings { detail: experiment.usual_detail(), ..usual.settings }),
            )?,
            ..usual
        })
    }
}

/// Labelled pictures: files to be sorted into groups, and groups.
pub type Data<'py> = (Option<Layout>, Vec<GroupArgument<'py>>);

/// Returns the evaluation as data, each table as CSV, and the page.
#[pyfunction]
pub fn evaluate<'py>(
    py: Python<'py>,
    data: Data<'py>,
    gallery: Option<Py<Gallery>>,
    queries: Option<Data<'py>>,
    how: (PlanArgument, ReadingArgument, Keywords),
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
        let gallery = gallery.as_ref().map(|gallery| gallery.get().read());
        let plan = plan.get(&settings, gallery.as_ref().map(|gallery| gallery.settings()))?;
        let reader = reading.reader(plan.settings)?;
        Ok((
            plan,
            gallery.map_or_else(|| read(&reader, &data), |gallery| gallery.subjects())?,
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

/// Returns the name of each thing, the groups of their places, and the page.
#[pyfunction]
pub fn group(
    py: Python<'_>,
    data: Data<'_>,
    how: (Keywords, ReadingArgument),
) -> PyResult<(Vec<String>, Vec<Vec<usize>>, Page)> {
    let ((settings, reading), layout, given) = (how, &data.0, Groups::borrow(&data.1)?);
    let (settings, names, read, log) = run(py, || {
        let settings = settings.settings()?;
        let reader = reading.reader(settings)?;
        let listed =
            layout.as_ref().map_or_else(|| given.get(), |layout| layout.groups(&reader))?;
        let read = reader.things(&listed)?;
        Ok((
            settings,
            Vec::from_iter(listed.into_iter().map(|group| group.name)),
            read,
            reader.take_log(),
        ))
    })?;
    settle(py, log, reading.tolerant)?;
    run(py, || {
        let (places, things): (Vec<usize>, Vec<_>) = read.into_iter().unzip();
        let mut groups = subspan::group(&things, &settings)?;
        let mut page = Report::new("Likely identities");
        page.add_groups(
            &groups,
            &things,
            &Vec::from_iter(places.iter().map(|&place| names[place].clone())),
        )?;
        groups.iter_mut().flatten().for_each(|thing| *thing = places[*thing]);
        Ok((names, groups, Page(page)))
    })
}
