//! Some queries, described once, and scored against all candidates or against a shortlist each.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::probe::Probe;
use crate::algebra::bytes::ByteRows;
use crate::algebra::prefetch::bring_near;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::parallel;
use crate::query::Choice;
use crate::stage::describe::cues::CUES;
use crate::stage::describe::form::Form;
use crate::stage::join::{ScoreTable, total};
use crate::stage::model::index::Index;
use crate::stage::model::proportions::Proportions;
use crate::stage::model::subspaces::{Scores, WHOLE};

/// Pairs of a cut and a candidate that are worth handing to another thread.
const PAIRS_A_STEP: usize = 2048;

/// One way of cutting a frame, and what is taken off its score.
pub(crate) struct Cut<'a> {
    pub frame: Cow<'a, Frame>,
    pub cost: f32,
    /// Whether a corner is wiped, which only a thing with a mask can make sense of.
    pub is_wiped: bool,
}

/// A frame, which scores as the best of its cuts.
pub(crate) struct Cuts<'a> {
    /// The richest form that they can fill.
    pub form: Form,
    /// The likeliest first.
    pub all: Vec<Cut<'a>>,
    /// The candidates that the fit found best.
    pub leads: Vec<usize>,
}

/// A query's frames, to be seen in no richer form than `limit`.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub frames: &'a [Cuts<'a>],
    pub votes: &'a [f32],
    pub limit: Form,
    /// Whether every identity can fill that form, which spares looking each one up.
    pub admits_all: bool,
    pub choice: &'a Choice,
}

impl Question<'_> {
    pub fn forms(&self) -> impl Iterator<Item = Form> {
        self.frames.iter().map(|cuts| cuts.form.shared(self.limit))
    }
}

/// Where a cut comes from, and what is known of it besides its cues.
struct Row {
    question: usize,
    frame: usize,
    cut: usize,
    cost: f32,
    is_wiped: bool,
    proportions: Proportions,
}

/// All cuts of one form, in the order of their questions.
struct Group {
    index: Arc<Index>,
    rows: Vec<Row>,
    cues: Vec<ByteRows>,
}

pub(crate) struct Scorer<'a> {
    catalog: Catalog<'a>,
    groups: Vec<Group>,
    /// One for each question.
    pub tables: Vec<ScoreTable>,
}

impl<'a> Scorer<'a> {
    pub fn new(catalog: Catalog<'a>, questions: &[Question<'_>]) -> Result<Self> {
        let mut by_form: BTreeMap<Form, (Vec<Row>, Vec<&Frame>)> = BTreeMap::new();
        for (question, asked) in questions.iter().enumerate() {
            for (frame, (cuts, form)) in asked.frames.iter().zip(asked.forms()).enumerate() {
                let (rows, pictures) = by_form.entry(form).or_default();
                for (cut, Cut { frame: picture, cost, is_wiped }) in cuts.all.iter().enumerate() {
                    let proportions = Proportions::of_frame(picture.native_size(), form.is_stroke);
                    rows.push(Row {
                        question,
                        frame,
                        cut,
                        cost: *cost,
                        is_wiped: *is_wiped,
                        proportions,
                    });
                    pictures.push(picture);
                }
            }
        }
        let groups = by_form.into_iter().map(|(form, (rows, pictures))| {
            let index = Index::of(catalog, form)?;
            Ok(Group { cues: index.describe(&pictures), index, rows })
        });
        let table = |question: &Question<'_>| {
            ScoreTable::new(question.forms().collect(), question.votes.to_vec())
        };
        Ok(Self {
            catalog,
            groups: groups.collect::<Result<_>>()?,
            tables: questions.iter().map(table).collect(),
        })
    }

    /// It is made of the likeliest cuts of a question's frames, in the form that most of them have.
    pub(super) fn probe(&self, question: usize) -> Probe {
        let rows_in = |group: &Group| {
            Vec::from_iter(
                group.rows_of(question..question + 1).filter(|&row| group.rows[row].cut == 0),
            )
        };
        let groups = self.groups.iter().map(|group| (group, rows_in(group)));
        let (group, rows) =
            groups.max_by_key(|(_, rows)| rows.len()).expect("a question has a frame");
        let votes: Vec<f32> =
            rows.iter().map(|&row| self.tables[question].votes[group.rows[row].frame]).collect();
        Probe::new(
            group.index.clone(),
            &group.cues,
            (&rows, &votes),
            group.rows[rows[0]].proportions,
        )
    }

    /// Adds `candidates` to the tables of a run of questions.
    pub fn score(&mut self, questions: Range<usize>, candidates: &[usize]) -> Result<()> {
        self.tables[questions.clone()].iter_mut().for_each(|table| table.make_room(candidates));
        for group in &self.groups {
            let range = group.rows_of(questions.clone());
            let rows = &group.rows[range.clone()];
            if rows.is_empty() {
                continue;
            }
            let tiles = candidates.chunks(PAIRS_A_STEP.div_ceil(rows.len()));
            let tiles = parallel::map("comparing", tiles, |tile| {
                group.score(self.catalog, range.clone(), tile)
            })?;
            for (added, scores) in tiles.iter().flat_map(|tile| tile.chunks(rows.len())).enumerate()
            {
                for (row, scores) in rows.iter().zip(scores) {
                    let table = &mut self.tables[row.question];
                    let cell = (table.candidates.len() - candidates.len() + added)
                        * table.forms.len()
                        + row.frame;
                    if row.cut == 0 || total(scores) > total(&table.scores[cell]) {
                        table.scores[cell] = *scores;
                        table.cuts[cell] = row.cut as u8;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Group {
    fn rows_of(&self, questions: Range<usize>) -> Range<usize> {
        let first = |question: usize| self.rows.partition_point(|row| row.question < question);
        first(questions.start)..first(questions.end)
    }

    /// `candidates × rows` scores.
    fn score(
        &self,
        catalog: Catalog<'_>,
        rows: Range<usize>,
        candidates: &[usize],
    ) -> Result<Vec<Scores>> {
        let mut scores = vec![Scores::default(); candidates.len() * rows.len()];
        let models = self.index.models(catalog, candidates)?;
        models.iter().for_each(|model| bring_near(&**model));
        for (place, (model, out)) in models.iter().zip(scores.chunks_mut(rows.len())).enumerate() {
            model.score(
                WHOLE,
                (&self.cues, rows.clone()),
                models.get(place + 1).map(Arc::as_ref),
                out,
            );
            for (out, row) in out.iter_mut().zip(&self.rows[rows.clone()]) {
                let cost = if row.is_wiped && !model.has_mask { f32::INFINITY } else { row.cost };
                out[CUES] = model.proportions.score(row.proportions) - cost;
            }
        }
        Ok(scores)
    }
}
