//! Queries that wait to be answered together, in bounded memory.

use std::path::Path;

use super::framing::Habit;
use crate::error::Result;
use crate::frame::{Frame, Purpose};
use crate::gallery::{Answer, Gallery};
use crate::input::Reader;
use crate::options::Options;
use crate::query::Query;

/// Enough frames to keep every core busy; more only cost memory.
const BATCH_BYTES: usize = 32 << 20;
const BATCH_QUERIES: usize = 4096;
/// The first round is small, as nothing is known yet of how large the queries are.
const FIRST_ROUND: usize = 16;

/// One query and what became of it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Asked {
    /// The name of its group or track.
    pub name: String,
    /// The query and its answer, or why there is none. A query that had to wait for its turn
    /// keeps only its [preview](Query::preview).
    pub outcome: Result<(Query, Answer)>,
}

pub(super) struct Batch<'a> {
    reader: &'a Reader,
    gallery: &'a Gallery,
    options: &'a Options,
    /// Takes each answer, with the number that its query was given.
    each: &'a mut dyn FnMut(usize, Asked) -> Result<()>,
    waiting: Vec<(usize, String, Result<Query>)>,
    bytes: usize,
    habit: Habit,
}

impl<'a> Batch<'a> {
    pub fn new(
        reader: &'a Reader,
        gallery: &'a Gallery,
        options: &'a Options,
        each: &'a mut dyn FnMut(usize, Asked) -> Result<()>,
    ) -> Self {
        Self {
            reader,
            gallery,
            options,
            each,
            waiting: Vec::new(),
            bytes: 0,
            habit: Habit::default(),
        }
    }

    /// What its queries should be read for.
    pub fn purpose(&self) -> Purpose {
        self.options.purpose()
    }

    /// Adds a query, and answers all that wait if that fills the batch.
    pub fn push(&mut self, number: usize, name: String, mut query: Result<Query>) -> Result<()> {
        if let Some(among) = &self.reader.options.among {
            query = query.map(|query| query.among(among));
        }
        self.bytes += query.iter().flat_map(Query::frames).map(Frame::bytes).sum::<usize>();
        self.waiting.push((number, name, query));
        if self.bytes >= BATCH_BYTES || self.waiting.len() >= BATCH_QUERIES {
            self.answer()
        } else {
            Ok(())
        }
    }

    /// How many more queries like those waiting would fill it.
    pub fn room(&self) -> usize {
        match self.waiting.len() {
            0 => FIRST_ROUND,
            count => (BATCH_BYTES.saturating_sub(self.bytes) / (1 + self.bytes / count))
                .clamp(FIRST_ROUND, BATCH_QUERIES / 4),
        }
    }

    /// Answers the rest, and logs what the whole run has shown.
    pub fn finish(mut self) -> Result<()> {
        self.answer()?;
        self.reader.log().warnings.extend(self.habit.warning());
        Ok(())
    }

    fn answer(&mut self) -> Result<()> {
        self.bytes = 0;
        let mut queries = Vec::new();
        let mut slots = Vec::new();
        for (number, name, query) in self.waiting.drain(..) {
            slots.push((number, name, query.map(|query| queries.push(query))));
        }
        let mut answered =
            self.gallery.identify_many(&queries, self.options)?.into_iter().zip(queries);
        slots.into_iter().try_for_each(|(number, name, slot)| {
            let outcome =
                slot.and_then(|()| match answered.next().expect("one answer for each query") {
                    (Ok(answer), query) => Ok((query, answer)),
                    (Err(error), _) if name.is_empty() => Err(error),
                    (Err(error), _) => Err(error.in_file(Path::new(&name))),
                });
            outcome.iter().for_each(|(_, answer)| self.habit.add(answer));
            (self.each)(number, Asked { name, outcome })
        })
    }
}
