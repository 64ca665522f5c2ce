//! Some queries, described once, and scored against all identities or against a shortlist each.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::algebra::lanes::Lanes;
use crate::algebra::narrow::UnitRows;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::Frame;
use crate::parallel;
use crate::stage::describe::form::Form;
use crate::stage::join::ScoreTable;
use crate::stage::model::index::Index;
use crate::stage::model::subspaces::Scores;

/// Pairs of a frame and an identity that are worth handing to another thread.
const PAIRS_A_STEP: usize = 2048;

/// A query's frames, to be seen in no richer form than `cap`.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub frames: &'a [Frame],
    pub votes: &'a [f32],
    /// What each frame shows.
    pub shown: &'a [Form],
    pub cap: Form,
}

impl Question<'_> {
    pub fn forms(&self) -> impl Iterator<Item = Form> {
        self.shown.iter().map(|form| form.shared(self.cap))
    }
}

/// All frames of one form.
struct Group {
    index: Arc<Index>,
    /// Each frame's question and its place in it, in order.
    owners: Vec<(usize, usize)>,
    cues: Vec<UnitRows>,
}

pub(crate) struct Scorer<'a> {
    catalog: Catalog<'a>,
    groups: Vec<Group>,
    /// One for each question.
    pub tables: Vec<ScoreTable>,
}

impl<'a> Scorer<'a> {
    pub fn new(catalog: Catalog<'a>, questions: &[Question<'_>]) -> Result<Self> {
        let mut by_form: BTreeMap<Form, Vec<(usize, usize)>> = BTreeMap::new();
        let mut tables = Vec::new();
        for (number, question) in questions.iter().enumerate() {
            let forms: Vec<Form> = question.forms().collect();
            for (frame, &form) in forms.iter().enumerate() {
                by_form.entry(form).or_default().push((number, frame));
            }
            tables.push(ScoreTable {
                forms,
                votes: question.votes.to_vec(),
                identities: Vec::new(),
                scores: Vec::new(),
                judged: usize::MAX,
            });
        }
        let groups = by_form.into_iter().map(|(form, owners)| {
            let index = Index::of(catalog, form)?;
            let frames: Vec<&Frame> =
                owners.iter().map(|&(number, frame)| &questions[number].frames[frame]).collect();
            Ok(Group { cues: index.describe(&frames), index, owners })
        });
        Ok(Self { catalog, groups: groups.collect::<Result<_>>()?, tables })
    }

    /// Adds `identities` to the tables of a run of questions.
    pub fn score(&mut self, questions: Range<usize>, identities: &[usize]) -> Result<()> {
        for table in &mut self.tables[questions.clone()] {
            table.identities.extend(identities);
            table.scores.resize(table.identities.len() * table.forms.len(), Scores::default());
        }
        for group in &self.groups {
            let row_of = |question: usize| group.owners.partition_point(|owner| owner.0 < question);
            let rows = row_of(questions.start)..row_of(questions.end);
            if rows.is_empty() {
                continue;
            }
            let tiles = parallel::map(
                "comparing",
                identities.chunks(PAIRS_A_STEP.div_ceil(rows.len())),
                |tile| {
                    let (mut scores, mut scratch) = (
                        vec![Scores::default(); tile.len() * rows.len()],
                        vec![Lanes::ZERO; rows.len()],
                    );
                    for (model, out) in group
                        .index
                        .models(self.catalog, tile)?
                        .iter()
                        .zip(scores.chunks_mut(rows.len()))
                    {
                        model.prefetch();
                        model.score(&group.cues, rows.clone(), out, &mut scratch);
                    }
                    Ok(scores)
                },
            )?;
            for (added, scores) in tiles.iter().flat_map(|tile| tile.chunks(rows.len())).enumerate()
            {
                for (&(question, frame), &scores) in group.owners[rows.clone()].iter().zip(scores) {
                    let table = &mut self.tables[question];
                    let place = table.identities.len() - identities.len() + added;
                    table.scores[place * table.forms.len() + frame] = scores;
                }
            }
        }
        Ok(())
    }
}
