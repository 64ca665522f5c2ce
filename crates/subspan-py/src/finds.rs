//! Searches, on their way to Python.

use std::path::PathBuf;

use subspan::input::{Annotator, Reader, Source};
use subspan::report::Report;
use subspan::{Finding, Found, Gallery, Result};

use crate::advice::explained;

/// A picture's name, its frame, its finds, and why it could not be read.
pub type Line = (String, Option<usize>, Vec<Found>, Option<String>);

/// A picture that cannot be read fails the call, unless `tolerant`.
pub fn search(
    gallery: &Gallery,
    reader: &Reader,
    sources: &[Source<'_>],
    finding: &Finding,
    (annotate, report): (Option<PathBuf>, Option<PathBuf>),
    tolerant: bool,
) -> Result<Vec<Line>> {
    report.as_deref().map(Report::check_target).transpose()?;
    let mut annotator = annotate.as_deref().map(Annotator::new).transpose()?;
    let mut page = report.map(|path| (path, Report::new("What was found")));
    let mut lines = Vec::new();
    let searched = reader.find(gallery, sources, finding, &mut |searched| {
        annotator.iter_mut().try_for_each(|annotator| annotator.add(&searched))?;
        let (name, title) = (searched.name(), searched.title());
        lines.push(match searched.outcome {
            Ok((picture, finds)) => {
                page.iter_mut()
                    .try_for_each(|(_, page)| page.add_finds(&title, &picture, &finds, gallery))?;
                (name, searched.frame, finds, None)
            }
            Err(error) if tolerant => (name, searched.frame, Vec::new(), Some(explained(&error))),
            Err(error) => return Err(error),
        });
        Ok(())
    });
    searched.and(annotator.map_or(Ok(()), Annotator::finish))?;
    page.map_or(Ok(()), |(path, page)| page.save(&path)).map(|()| lines)
}
