//! A few rows that stand for a whole track, and what the leading rows of a model promise it.

use std::sync::Arc;

use crate::algebra::Matrix;
use crate::algebra::bytes::ByteRows;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::stage::describe::cues::Cue;
use crate::stage::describe::form::Form;
use crate::stage::join::total;
use crate::stage::model::brief::{self, Briefs};
use crate::stage::model::index::{Index, sectors};
use crate::stage::model::proportions::Proportions;
use crate::stage::model::subspaces::{Model, Scores};

/// If the mean of a track's edges has at least this squared length, its frames are alike and the mean stands
/// for them. Otherwise up to `MOST_ROWS` of them do.
const ALIKE: f32 = 0.85;
const MOST_ROWS: usize = 4;

/// Whose leading rows a promise goes by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// Those of the whole models.
    Models,
    Briefs,
}

pub(super) struct Probe {
    index: Arc<Index>,
    cues: Vec<ByteRows>,
    mean_edges: Matrix<f32>,
    proportions: Proportions,
}

impl Probe {
    /// For some `rows` of described `cues`, which have these `votes`.
    pub fn new(
        index: Arc<Index>,
        cues: &[ByteRows],
        (rows, votes): (&[usize], &[f32]),
        proportions: Proportions,
    ) -> Self {
        let mean_edges = cues[Cue::Edges as usize].mean(rows, votes);
        let agreement: f32 = mean_edges.values().iter().map(|value| value * value).sum();
        let count = rows.len().min(MOST_ROWS);
        let standing_for = |cue: &ByteRows| {
            if count > 1 && agreement >= ALIKE {
                ByteRows::directions(&cue.mean(rows, votes))
            } else {
                cue.picked((0..count).map(|i| rows[i * rows.len() / count]))
            }
        };
        Self { index, cues: cues.iter().map(standing_for).collect(), mean_edges, proportions }
    }

    /// The mean of the track's whitened edges, if they are in this form.
    pub fn mean_edges(&self, form: Form) -> Option<&Matrix<f32>> {
        (self.index.form == form).then_some(&self.mean_edges)
    }

    /// An estimate of each candidate's score, on a scale of its own.
    pub fn promises(
        &self,
        catalog: Catalog<'_>,
        source: Source,
        candidates: &[usize],
    ) -> Result<Vec<f32>> {
        let may_turn = sectors(catalog) > 1;
        let promise = |model: &Model, coming: Option<&Model>| self.promise(model, coming, may_turn);
        match source {
            Source::Models => {
                let models = self.index.models(catalog, candidates)?;
                let coming = |place: usize| models.get(place + 1).map(Arc::as_ref);
                Ok(models
                    .iter()
                    .enumerate()
                    .map(|(place, model)| promise(model, coming(place)))
                    .collect())
            }
            Source::Briefs => Briefs::of(catalog, &self.index)?.promises(
                catalog,
                &self.index,
                candidates,
                promise,
            ),
        }
    }

    fn promise(&self, model: &Model, coming: Option<&Model>, may_turn: bool) -> f32 {
        let scores = &mut [Scores::default(); MOST_ROWS][..self.cues[0].rows()];
        model.score(brief::RANK, (&self.cues, 0..scores.len()), coming, scores);
        let totals = scores.iter().map(total);
        // A thing that may turn can be in another sector in each frame.
        let score = if may_turn {
            totals.fold(f32::MIN, f32::max)
        } else {
            totals.sum::<f32>() / scores.len() as f32
        };
        score + model.proportions.score(self.proportions)
    }
}
