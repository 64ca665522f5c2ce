//! A gallery that many Python threads share.

use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use numpy::{IntoPyArray, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use subspan::input::{Asked, Reader, Tracking, Warning};
use subspan::report::Report;
use subspan::{Identity, Options, Result};

use crate::answers::Evidence;
use crate::arguments::{GroupArgument, Groups, Keywords, Layout, ReadingArgument, with_boxes};
use crate::call::{plain, run, settle};
use crate::experiments::Data;
use crate::page::Page;
use crate::subspaces::basis_array;

/// What a change did, and the warnings about it.
type Changed<'py> = (Bound<'py, PyAny>, Vec<String>);

/// The lock is taken only while the GIL is released, so the two cannot deadlock.
#[pyclass(frozen, module = "subspan._native")]
pub struct Gallery(RwLock<subspan::Gallery>);

impl Gallery {
    fn make(
        py: Python<'_>,
        make: impl FnOnce() -> Result<subspan::Gallery> + Send,
    ) -> PyResult<Self> {
        Ok(Self(RwLock::new(run(py, make)?)))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, subspan::Gallery> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, subspan::Gallery> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn store<'py>(
        &self,
        py: Python<'py>,
        identities: Vec<(String, Identity)>,
        dry_run: bool,
    ) -> PyResult<Changed<'py>> {
        let (enrolled, warnings) = run(py, || {
            let enroll = |gallery: &mut subspan::Gallery| {
                let enrolled = gallery.enroll_many(identities)?;
                Ok((enrolled, gallery.warnings_after(&enrolled)?))
            };
            if dry_run { enroll(&mut subspan::Gallery::new()) } else { enroll(&mut self.write()) }
        })?;
        Ok((plain(py, &enrolled)?, warnings))
    }

    fn ask(
        &self,
        py: Python<'_>,
        (options, reading): (Keywords, ReadingArgument),
        ask: impl FnOnce(
            &Reader,
            &subspan::Gallery,
            &Options,
            &mut dyn FnMut(Asked) -> Result<()>,
        ) -> Result<()>
        + Send,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let (found, mut log) = run(py, || {
            let (gallery, mut found) = (self.read(), Vec::new());
            let options = options.options_over(gallery.options()?)?;
            let reader = reading.reader(gallery.settings())?;
            ask(&reader, &gallery, &options, &mut |Asked { name, outcome, .. }| {
                found.push(Evidence {
                    name,
                    outcome: outcome.map(|(query, answer)| (query.preview().into(), answer)),
                    options,
                });
                Ok(())
            })?;
            Ok((found, reader.take_log()))
        })?;
        log.warnings
            .retain(|warning| !(reading.is_continued && matches!(warning, Warning::Framing(_))));
        settle(py, log, reading.tolerant)?;
        found.into_iter().map(|evidence| evidence.answer(py, reading.tolerant)).collect()
    }
}

#[pymethods]
impl Gallery {
    #[new]
    fn new(py: Python<'_>, settings: Keywords) -> PyResult<Self> {
        Self::make(py, || subspan::Gallery::with_settings(settings.settings()?))
    }

    #[staticmethod]
    fn create(py: Python<'_>, path: PathBuf, settings: Keywords) -> PyResult<Self> {
        Self::make(py, || subspan::Gallery::create(path, settings.settings()?))
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::make(py, || subspan::Gallery::open(path))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        Self::make(py, || subspan::Gallery::from_bytes(data))
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, || self.read().to_bytes())?))
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || Ok(self.read().settings()))?)
    }

    fn path(&self, py: Python<'_>) -> PyResult<Option<PathBuf>> {
        run(py, || Ok(self.read().path().map(PathBuf::from)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Self::make(py, || self.read().save(path))
    }

    fn count(&self, py: Python<'_>) -> PyResult<usize> {
        run(py, || self.read().count())
    }

    fn contains(&self, py: Python<'_>, label: &str) -> PyResult<bool> {
        run(py, || Ok(self.read().entry(label)?.is_some()))
    }

    fn entries<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || self.read().list())?)
    }

    fn pictures<'py>(
        &self,
        py: Python<'py>,
        label: &str,
    ) -> PyResult<Vec<Bound<'py, PyArrayDyn<f32>>>> {
        let frames = run(py, || Ok(self.read().identity(label)?.frames()))?;
        frames
            .iter()
            .map(|frame| frame.values().to_vec().into_pyarray(py).reshape(frame.shape().axes()))
            .collect()
    }

    fn basis<'py>(
        &self,
        py: Python<'py>,
        label: &str,
        options: Keywords,
    ) -> PyResult<Bound<'py, PyArrayDyn<f64>>> {
        let subspace = run(py, || self.read().subspace(label, &options.options()?))?;
        basis_array(py, subspace.basis(), subspace.shape())
    }

    /// `batches` yields lists of groups, so that only one batch of arrays is held at a time.
    fn enroll<'py>(
        &self,
        batches: &Bound<'py, PyAny>,
        reading: ReadingArgument,
        dry_run: bool,
    ) -> PyResult<Changed<'py>> {
        let (py, mut identities) = (batches.py(), Vec::new());
        let reader = run(py, || reading.reader(self.read().settings()))?;
        for batch in batches.try_iter()? {
            let batch: Vec<GroupArgument<'_>> = batch?.extract()?;
            let groups = Groups::borrow(&batch)?;
            identities.extend(run(py, || reader.identities(&groups.get()?))?);
            settle(py, reader.take_log(), reading.tolerant)?;
            py.check_signals()?;
        }
        self.store(py, identities, dry_run)
    }

    fn enroll_files<'py>(
        &self,
        py: Python<'py>,
        layout: Layout,
        reading: ReadingArgument,
        dry_run: bool,
    ) -> PyResult<Changed<'py>> {
        let (identities, log) = run(py, || {
            let reader = reading.reader(self.read().settings())?;
            Ok((reader.identities(&layout.groups(&reader)?)?, reader.take_log()))
        })?;
        settle(py, log, reading.tolerant)?;
        self.store(py, identities, dry_run)
    }

    fn enroll_tracks<'py>(
        &self,
        py: Python<'py>,
        label: String,
        footage: (PathBuf, PathBuf, Option<usize>),
        tracks: Vec<i64>,
        reading: ReadingArgument,
    ) -> PyResult<Changed<'py>> {
        let (identity, log) = run(py, || {
            let reader = reading.reader(self.read().settings())?;
            let tracking =
                Tracking { video: &footage.0, boxes: &footage.1, first_frame: footage.2 };
            Ok((reader.identity_in_tracks(tracking, &tracks)?, reader.take_log()))
        })?;
        settle(py, log, reading.tolerant)?;
        self.store(py, vec![(label, identity)], false)
    }

    fn identify(
        &self,
        py: Python<'_>,
        groups: Vec<GroupArgument<'_>>,
        boxes: Vec<[f64; 4]>,
        how: (Keywords, ReadingArgument),
    ) -> PyResult<Vec<Py<PyAny>>> {
        let groups = Groups::borrow(&groups)?;
        self.ask(py, how, |reader, gallery, options, each| {
            reader.ask(gallery, &with_boxes(groups.get()?, &boxes)?, options, each)
        })
    }

    fn identify_files(
        &self,
        py: Python<'_>,
        layout: Layout,
        how: (Keywords, ReadingArgument),
    ) -> PyResult<Vec<Py<PyAny>>> {
        self.ask(py, how, |reader, gallery, options, each| {
            reader.ask(gallery, &layout.groups(reader)?, options, each)
        })
    }

    fn identify_tracks(
        &self,
        py: Python<'_>,
        video: PathBuf,
        boxes: PathBuf,
        first_frame: Option<usize>,
        how: (Keywords, ReadingArgument),
    ) -> PyResult<Vec<Py<PyAny>>> {
        self.ask(py, how, |reader, gallery, options, each| {
            reader.ask_tracks(gallery, (&video, &boxes), first_frame, options, each)
        })
    }

    /// `outputs` are the annotated file and the report, where they are wanted.
    fn find<'py>(
        &self,
        py: Python<'py>,
        groups: Vec<GroupArgument<'py>>,
        how: (Keywords, ReadingArgument),
        outputs: (Option<PathBuf>, Option<PathBuf>),
    ) -> PyResult<Bound<'py, PyAny>> {
        let ((finding, reading), groups) = (how, Groups::borrow(&groups)?);
        let (lines, log) = run(py, || {
            let gallery = self.read();
            let reader = reading.reader(gallery.settings())?;
            let sources: Vec<_> =
                groups.get()?.into_iter().flat_map(|group| group.sources).collect();
            crate::finds::search(
                &gallery,
                &reader,
                &sources,
                &finding.finding()?,
                outputs,
                reading.tolerant,
            )
            .map(|lines| (lines, reader.take_log()))
        })?;
        settle(py, log, reading.tolerant)?;
        plain(py, &lines)
    }

    /// Each of `tracks` is one query.
    fn calibrate<'py>(
        &self,
        py: Python<'py>,
        data: Data<'py>,
        tracks: Vec<GroupArgument<'py>>,
        how: (Keywords, ReadingArgument),
        dry_run: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Page)> {
        let ((options, reading), layout) = (how, &data.0);
        let (groups, tracks) = (Groups::borrow(&data.1)?, Groups::borrow(&tracks)?);
        let (crops, log) = run(py, || {
            let reader = reading.reader(self.read().settings())?;
            let mut crops = reader.crops(&tracks.get()?)?;
            crops
                .iter_mut()
                .flat_map(|track| &mut track.items)
                .for_each(|item| item.track = Some(String::new()));
            crops.extend(reader.crops(
                &layout.as_ref().map_or_else(|| groups.get(), |layout| layout.groups(&reader))?,
            )?);
            Ok((crops, reader.take_log()))
        })?;
        settle(py, log, reading.tolerant)?;
        let (calibrated, page) = run(py, || {
            let saves_rate = options.has("false_accept");
            let options = options.options_over(self.read().options()?)?;
            let calibrated = if dry_run {
                self.read().try_calibration(&crops, &options, saves_rate)?
            } else {
                self.write().calibrate(&crops, &options, saves_rate)?
            };
            let mut page = Report::new("Calibration");
            page.add_calibration(&calibrated).map(|()| (calibrated, page))
        })?;
        Ok((plain(py, &calibrated)?, Page(page)))
    }

    fn calibration<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || self.read().calibration())?)
    }

    fn clear_calibration(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || self.write().clear_calibration())
    }

    fn remove(&self, py: Python<'_>, labels: Vec<String>) -> PyResult<()> {
        run(py, || self.write().remove(&labels))
    }

    fn remove_samples(&self, py: Python<'_>, ids: Vec<String>) -> PyResult<()> {
        run(py, || self.write().remove_samples(&ids))
    }

    fn samples<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || self.read().samples())?)
    }

    fn audit<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Page)> {
        let (doubts, page) = run(py, || {
            let (gallery, mut page) = (self.read(), Report::new("Audit"));
            let doubts = gallery.audit()?;
            page.add_doubts(&doubts, &gallery).map(|()| (doubts, page))
        })?;
        Ok((plain(py, &doubts)?, Page(page)))
    }

    fn rename(&self, py: Python<'_>, old: &str, new: &str) -> PyResult<()> {
        run(py, || self.write().rename(old, new))
    }

    fn merge<'py>(&self, py: Python<'py>, others: Vec<Py<Self>>) -> PyResult<Changed<'py>> {
        // Locks are taken in the order of addresses, so that two merges cannot wait for each other.
        let mut all: Vec<&Self> = others.iter().map(Py::get).chain([self]).collect();
        all.sort_by_key(|gallery| std::ptr::from_ref(*gallery));
        all.dedup_by_key(|gallery| std::ptr::from_ref(*gallery));
        let (merged, warnings) = run(py, || {
            let (before, after) =
                all.split_at(all.partition_point(|gallery| std::ptr::from_ref(*gallery) < self));
            let mut sources: Vec<_> = before.iter().map(|gallery| gallery.read()).collect();
            let mut target = self.write();
            sources.extend(after[1..].iter().map(|gallery| gallery.read()));
            let merged =
                target.merge(&sources.iter().map(|source| &**source).collect::<Vec<_>>())?;
            Ok((merged, target.warnings_after(&merged)?))
        })?;
        Ok((plain(py, &merged)?, warnings))
    }

    fn export<'py>(
        &self,
        py: Python<'py>,
        folder: PathBuf,
        labels: Vec<String>,
        bases: Option<Keywords>,
    ) -> PyResult<Bound<'py, PyAny>> {
        plain(
            py,
            &run(py, || {
                subspan::input::export(
                    &self.read(),
                    &folder,
                    &labels,
                    bases.map(|bases| bases.options()).transpose()?.as_ref(),
                )
            })?,
        )
    }

    fn report(&self, py: Python<'_>, title: &str, answers: Vec<Py<Evidence>>) -> PyResult<Page> {
        run(py, || {
            let (gallery, mut page) = (self.read(), Report::new(title));
            for Evidence { name, outcome, options } in answers.iter().map(Py::get) {
                match outcome {
                    Ok((query, answer)) => {
                        page.add_answer(name, query, answer, &gallery, options)?
                    }
                    Err(error) => page.add_failure(name, error),
                }
            }
            Ok(Page(page))
        })
    }
}
