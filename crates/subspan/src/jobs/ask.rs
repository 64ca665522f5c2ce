//! Reads groups as queries and has a gallery answer them.

use std::collections::{BTreeMap, HashMap};

use super::batch::{Asked, Batch};
use super::gather::{Gather, Origin, Rest, about};
use super::rows::{Event, has_cuts};
use crate::error::{Error, Result};
use crate::frame::{Frame, Purpose};
use crate::gallery::Gallery;
use crate::group::kept_of;
use crate::input::{Group, Reader, Source, Warning};
use crate::options::Options;
use crate::parallel;
use crate::query::{Query, Track};

impl Gather for Track {
    fn add(&mut self, frame: Frame, _: Origin<'_>) {
        self.push(frame);
    }
}

/// A query that is still being read.
#[derive(Default)]
struct Partial {
    track: Track,
    failures: Vec<Error>,
}

impl Reader {
    /// Answers each group as one query, and passes the results to `each` in order.
    ///
    /// A query with some unreadable files is answered from the rest, and those files are in the log.
    pub fn ask(
        &self,
        gallery: &Gallery,
        groups: &[Group<'_>],
        options: &Options,
        each: &mut dyn FnMut(Asked) -> Result<()>,
    ) -> Result<()> {
        let mut early: BTreeMap<usize, Asked> = BTreeMap::new();
        let mut next = 0;
        let mut in_order = |number: usize, mut asked: Asked| {
            if number > next {
                asked.outcome = asked.outcome.map(|(query, answer)| (query.preview(), answer));
            }
            early.insert(number, asked);
            while let Some(asked) = early.remove(&next) {
                next += 1;
                each(asked)?;
            }
            Ok(())
        };
        let mut batch = Batch::new(self, gallery, options, &mut in_order);
        self.ask_whole_files(groups, &mut batch)?;
        self.ask_rows(groups, &mut batch)?;
        batch.finish()
    }

    /// Reads each group of whole files or pictures as a thing to [`group`](crate::group), with its place
    /// among them. Only a few frames of each are kept. Those that fail are in the log.
    pub fn things(&self, groups: &[Group<'_>]) -> Result<Vec<(usize, Query)>> {
        let read = parallel::map("reading", groups.iter().enumerate(), |(place, group)| {
            let query = self.query(group, Purpose::Sample, Partial::default());
            Ok(self.tolerate(query)?.map(|query| (place, kept_of(query))))
        })?;
        Ok(read.into_iter().flatten().collect())
    }

    fn ask_whole_files(&self, groups: &[Group<'_>], batch: &mut Batch<'_>) -> Result<()> {
        let mut rest = groups.iter().enumerate().filter(|(_, group)| !has_cuts(group)).peekable();
        while rest.peek().is_some() {
            let purpose = batch.purpose();
            let round = rest.by_ref().take(batch.room());
            let queries = parallel::map("reading", round, |(number, group)| {
                Ok((number, uninterrupted(self.query(group, purpose, Partial::default()))?))
            })?;
            for (number, query) in queries {
                batch.push(number, groups[number].name.clone(), query)?;
            }
        }
        Ok(())
    }

    /// A query joins the batch as soon as its last box is cut.
    fn ask_rows(&self, groups: &[Group<'_>], batch: &mut Batch<'_>) -> Result<()> {
        let mut open: HashMap<usize, Partial> = HashMap::new();
        self.cut_rows(groups, batch.purpose(), &mut |number, event| {
            let partial = open.entry(number).or_default();
            match event {
                Event::Frame(frame, origin) => {
                    partial.track.insert((origin.source, origin.frame.unwrap_or(0)), frame)
                }
                Event::Failure(error) => partial.failures.push(error),
                Event::End => {
                    let query = self.query(
                        &groups[number],
                        batch.purpose(),
                        open.remove(&number).unwrap_or_default(),
                    );
                    batch.push(number, groups[number].name.clone(), uninterrupted(query)?)?;
                }
            }
            Ok(())
        })
    }

    /// Completes a query with the group's whole files and pictures.
    fn query(
        &self,
        group: &Group<'_>,
        purpose: Purpose,
        Partial { mut track, mut failures }: Partial,
    ) -> Result<Query> {
        let Rest { basis, failures: more, has_only_folders } =
            self.gather(group, purpose, &mut |more| track.append(more))?;
        failures.extend(more);
        let query = match basis {
            Some(basis) => Ok(basis.into()),
            None if !track.is_empty() => Ok(track.finish()),
            None if failures.is_empty() => Err(about(group, Error::NoPictures)),
            None => Err(failures.remove(0)),
        };
        if !failures.is_empty() {
            self.log().failures.extend(failures);
        }
        if let ([Source::Path(folder)], true) = (&group.sources[..], has_only_folders) {
            self.log().warnings.push(Warning::OnlyFolders(folder.path.clone()));
        }
        query
    }
}

/// An interruption ends the job; any other error is only its query's.
fn uninterrupted(query: Result<Query>) -> Result<Result<Query>> {
    if matches!(query, Err(Error::Interrupted)) { Err(Error::Interrupted) } else { Ok(query) }
}
