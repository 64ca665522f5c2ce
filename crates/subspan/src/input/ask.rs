//! Reads groups as queries and has a gallery answer them, a bounded batch at a time.

use std::path::Path;

use super::gather::{Crops, Gather, Origin, Rest, about};
use super::{Group, Reader, Source, Warning};
use crate::error::{Error, Result};
use crate::frame::Frame;
use crate::gallery::{Answer, Gallery};
use crate::method::Options;
use crate::parallel;
use crate::query::{Query, Track};

const BATCH_BYTES: usize = 128 << 20;
const BATCH_QUERIES: usize = 4096;
/// The first round is small, as nothing is known yet of how large the queries are.
const FIRST_ROUND: usize = 16;

/// One query and what became of it.
#[derive(Debug)]
pub struct Asked {
    /// The name of its group or track.
    pub name: String,
    /// The query and its answer, or why there is none.
    pub outcome: Result<(Query, Answer)>,
}

impl Gather for Track {
    fn add(&mut self, frame: Frame, _: usize, _: Origin<'_>) {
        self.push(frame);
    }
}

/// Queries that wait to be answered together.
#[derive(Default)]
pub(super) struct Batch {
    waiting: Vec<(String, Result<Query>)>,
    bytes: usize,
}

impl Batch {
    pub fn push(&mut self, name: String, query: Result<Query>) {
        self.bytes += query
            .iter()
            .flat_map(Query::frames)
            .map(|frame| size_of_val(frame.values()))
            .sum::<usize>();
        self.waiting.push((name, query));
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES || self.waiting.len() >= BATCH_QUERIES
    }

    /// How many more queries like those waiting would fill it.
    fn room(&self) -> usize {
        match self.waiting.len() {
            0 => FIRST_ROUND,
            count => (BATCH_BYTES.saturating_sub(self.bytes) / (1 + self.bytes / count))
                .clamp(FIRST_ROUND, BATCH_QUERIES / 4),
        }
    }

    pub fn answer(
        &mut self,
        gallery: &Gallery,
        options: &Options,
        each: &mut dyn FnMut(Asked) -> Result<()>,
    ) -> Result<()> {
        let (mut queries, mut slots) = (Vec::new(), Vec::new());
        for (name, query) in std::mem::take(self).waiting {
            slots.push((name, query.map(|query| queries.push(query))));
        }
        let mut answered = gallery.identify_many(&queries, options)?.into_iter().zip(queries);
        slots.into_iter().try_for_each(|(name, slot)| {
            let outcome = slot.and_then(|()| {
                let (answer, query) = answered.next().expect("one answer for each query");
                Ok((
                    query,
                    answer.map_err(|error| {
                        if name.is_empty() { error } else { error.in_file(Path::new(&name)) }
                    })?,
                ))
            });
            each(Asked { name, outcome })
        })
    }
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
        let (mut batch, mut rest) = (Batch::default(), groups);
        while !rest.is_empty() {
            let round;
            (round, rest) = rest.split_at(batch.room().min(rest.len()));
            let crops = self.crops(round)?;
            let queries =
                parallel::map("reading", round, |group| match self.query(group, &crops) {
                    Err(Error::Interrupted) => Err(Error::Interrupted),
                    query => Ok(query),
                })?;
            round
                .iter()
                .zip(queries)
                .for_each(|(group, query)| batch.push(group.name.clone(), query));
            if batch.is_full() || rest.is_empty() {
                batch.answer(gallery, options, each)?;
            }
        }
        Ok(())
    }

    fn query(&self, group: &Group<'_>, crops: &Crops<'_>) -> Result<Query> {
        let mut track = Track::default();
        let Rest { basis, mut failures, has_only_folders } =
            self.gather(group, crops, &mut |more| track.append(more))?;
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
