//! Live tracks.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use subspan::input::{Source, Tracking, UnknownFolder, WatchOutputs};
use subspan::{Error, Event, Options, Region, Result};

use crate::answers::Evidence;
use crate::arguments::{GroupArgument, Groups, Keywords, ReadingArgument};
use crate::call::{plain, run, settle};
use crate::gallery::Gallery;

/// The answer of each box whose track is open, and the events if there are any.
type Updated<'py> = (Vec<Option<Py<PyAny>>>, Option<Bound<'py, PyAny>>);

/// As with a gallery, the lock is taken only while the GIL is released.
#[pyclass(frozen, module = "subspan._native")]
pub struct Watch {
    gallery: Py<Gallery>,
    watch: Mutex<subspan::Watch>,
    options: Options,
    unknown: Option<UnknownFolder>,
}

impl Watch {
    fn lock(&self) -> MutexGuard<'_, subspan::Watch> {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn saved(&self, mut event: Event) -> Result<Event> {
        self.unknown.iter().try_for_each(|folder| folder.add(&mut event))?;
        event.crops = Vec::new();
        Ok(event)
    }

    fn all_saved(&self, events: Vec<Event>) -> Result<Vec<Event>> {
        events.into_iter().map(|event| self.saved(event)).collect()
    }
}

#[pymethods]
impl Watch {
    #[new]
    fn new(
        py: Python<'_>,
        gallery: Py<Gallery>,
        how: (Keywords, ReadingArgument),
        patience: Option<i64>,
        save_unknown: Option<PathBuf>,
    ) -> PyResult<Self> {
        let (watch, options, unknown) = run(py, || {
            let gallery = gallery.get().read();
            let options = how.0.options_over(gallery.options()?)?;
            let mut watch = gallery.watch(&options)?;
            if let Some(frames) = patience {
                watch = watch.with_patience(
                    usize::try_from(frames)
                        .map_err(|_| Error::invalid("the patience", frames, "0 or more"))?,
                );
            }
            if let Some(labels) = how.1.among()? {
                watch = watch.among(&gallery, &labels)?;
            }
            Ok((watch, options, save_unknown.as_deref().map(UnknownFolder::new).transpose()?))
        })?;
        Ok(Self { gallery, watch: Mutex::new(watch), options, unknown })
    }

    fn update<'py>(
        &self,
        py: Python<'py>,
        picture: GroupArgument<'py>,
        boxes: Vec<(i64, [f64; 4])>,
    ) -> PyResult<Updated<'py>> {
        let picture = [picture];
        let picture = Groups::borrow(&picture)?;
        let (evidence, events) = run(py, || {
            let sources = picture.get()?.remove(0).sources;
            let [Source::Picture(picture)] = &sources[..] else {
                let allowed = "one array or PIL image; for a file, use watch_video";
                return Err(Error::invalid("the picture", "something else", allowed));
            };
            let regions =
                boxes.iter().map(|&(track, [x, y, w, h])| (track, Region::new(x, y, w, h)));
            let mut watch = self.lock();
            let events =
                watch.update(&self.gallery.get().read(), picture, &Vec::from_iter(regions))?;
            let evidence = boxes.iter().map(|&(track, _)| {
                let outcome = Ok((watch.preview(track)?, watch.answer(track)?.clone()));
                Some(Evidence { name: String::new(), outcome, options: self.options })
            });
            Ok((Vec::from_iter(evidence), self.all_saved(events)?))
        })?;
        let answers =
            evidence.into_iter().map(|each| each.map(|each| each.answer(py, false)).transpose());
        let events = (!events.is_empty()).then(|| plain(py, &events)).transpose()?;
        Ok((answers.collect::<PyResult<_>>()?, events))
    }

    /// `files` are the video, the boxes and the annotated video.
    fn follow<'py>(
        &self,
        py: Python<'py>,
        files: (PathBuf, PathBuf, Option<PathBuf>),
        first_frame: Option<usize>,
        reading: ReadingArgument,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (events, log) = run(py, || {
            let (mut watch, gallery) = (self.lock(), self.gallery.get().read());
            let reader = reading.reader(gallery.settings())?;
            let tracking = Tracking { video: &files.0, boxes: &files.1, first_frame };
            let outputs = WatchOutputs { annotate: files.2.as_deref(), ..WatchOutputs::default() };
            let mut events = Vec::new();
            let each = &mut |event| self.saved(event).map(|event| events.push(event));
            reader.watch(&gallery, &mut watch, tracking, outputs, each)?;
            Ok((events, reader.take_log()))
        })?;
        settle(py, log, reading.tolerant)?;
        plain(py, &events)
    }

    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || self.all_saved(self.lock().finish(&self.gallery.get().read())?))?)
    }

    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &run(py, || Ok(self.lock().counts()))?)
    }
}
