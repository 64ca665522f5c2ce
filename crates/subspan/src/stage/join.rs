//! Joins the scores of a query's frames, and leaves out frames that do not belong.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::stage::describe::form::Form;
use crate::stage::model::subspaces::Scores;

/// A frame dissents if it scores this much higher for some identity than for the track's favourite.
const DISSENT: f32 = 1.5;
/// A frame that fits the favourite less than this share of the usual is spoilt, or of something else.
const BELONGS_FROM: f32 = 0.6;

/// A frame is foreign if it fits less than this share of what the better frames do, and by this much less.
const FOREIGN_UNDER: f32 = 0.72;
const FOREIGN_BY: f32 = 1.8;
/// The frames disagree if this share dissents, or this share dissents or is foreign. One spoilt frame in four is not worth a note.
const MOST_DISSENT: f32 = 0.2;
const MOST_FOREIGN: f32 = 0.28;

/// Every frame's scores against some candidates.
#[derive(Clone)]
pub(crate) struct ScoreTable {
    /// The form of each frame.
    pub forms: Vec<Form>,
    /// How many frames of the track each stands for.
    pub votes: Vec<f32>,
    pub candidates: Vec<usize>,
    /// `candidates × frames`.
    pub scores: Vec<Scores>,
    /// For each of those, the frame's cut that gave it.
    pub cuts: Vec<u8>,
    /// Only so many candidates, from the first, bear on the weights and the confidence.
    pub judged: usize,
}

/// A whole track's scores.
pub(crate) struct Joined {
    /// The share of each frame.
    pub weights: Vec<f32>,
    /// One for each of the table's identities.
    pub scores: Vec<Scores>,
    pub frames_disagree: bool,
}

pub(crate) fn total(scores: &Scores) -> f32 {
    scores.iter().sum()
}

/// Where an identity is seen best.
#[derive(Clone, Copy)]
pub(crate) struct Sight {
    pub frame: usize,
    pub cut: usize,
    pub candidate: usize,
}

impl ScoreTable {
    pub fn new(forms: Vec<Form>, votes: Vec<f32>) -> Self {
        Self {
            forms,
            votes,
            candidates: Vec::new(),
            scores: Vec::new(),
            cuts: Vec::new(),
            judged: usize::MAX,
        }
    }

    /// Adds rows, whose scores are still to come.
    pub fn make_room(&mut self, candidates: &[usize]) {
        self.candidates.extend(candidates);
        self.scores.resize(self.candidates.len() * self.forms.len(), Scores::default());
        self.cuts.resize(self.scores.len(), 0);
    }

    /// The table with one row for each identity, which in each frame scores as its best sector.
    pub fn by_identity(&self, sectors: usize) -> Cow<'_, Self> {
        if sectors == 1 {
            return Cow::Borrowed(self);
        }
        let frames = self.forms.len();
        let mut merged = Self { judged: 0, ..Self::new(self.forms.clone(), self.votes.clone()) };
        let mut rows: HashMap<usize, usize> = HashMap::new();
        for (place, (candidate, scores)) in
            self.candidates.iter().zip(self.scores.chunks_exact(frames)).enumerate()
        {
            let row = *rows.entry(candidate / sectors).or_insert_with(|| {
                merged.candidates.push(candidate / sectors);
                merged.scores.extend(scores);
                merged.candidates.len() - 1
            });
            if place < self.judged {
                merged.judged = merged.candidates.len();
            } else if row < merged.judged {
                // Asking for more matches must not change the first.
                continue;
            }
            for (best, scores) in merged.scores[row * frames..].iter_mut().zip(scores) {
                if total(scores) > total(best) {
                    *best = *scores;
                }
            }
        }
        Cow::Owned(merged)
    }

    /// Takes out an identity's rows.
    pub fn remove(&mut self, identity: usize, sectors: usize) {
        let frames = self.forms.len();
        while let Some(row) =
            self.candidates.iter().position(|candidate| candidate / sectors == identity)
        {
            self.candidates.remove(row);
            self.scores.drain(row * frames..(row + 1) * frames);
            self.cuts.drain(row * frames..(row + 1) * frames);
        }
    }

    /// A row's score in each frame.
    pub fn totals(&self, row: usize) -> impl Iterator<Item = f32> {
        self.scores[row * self.forms.len()..][..self.forms.len()].iter().map(total)
    }

    /// `weights` are those of the frames. `None` if the identity was not scored.
    pub fn best_sight(&self, identity: usize, sectors: usize, weights: &[f32]) -> Option<Sight> {
        let frames = self.forms.len();
        let rows = (0..self.candidates.len())
            .take(self.judged)
            .filter(|&row| self.candidates[row] / sectors == identity);
        let worth = |cell: &usize| weights[cell % frames] * total(&self.scores[*cell]);
        let cell = rows
            .flat_map(|row| row * frames..(row + 1) * frames)
            .max_by(|a, b| worth(a).total_cmp(&worth(b)));
        cell.map(|cell| Sight {
            frame: cell % frames,
            cut: self.cuts[cell].into(),
            candidate: self.candidates[cell / frames],
        })
    }

    /// The sum of one value for each frame, by its votes.
    pub fn weighed(&self, values: impl Iterator<Item = f32>) -> f32 {
        values.zip(&self.votes).map(|(value, votes)| value * votes).sum()
    }

    /// The value with a share of the votes below it.
    fn quantile(&self, values: &[f32], share: f32) -> f32 {
        let mut sorted: Vec<(f32, f32)> = values.iter().copied().zip(self.votes.clone()).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = self.votes.iter().sum::<f32>() * share;
        let middle = sorted.into_iter().find(|(_, votes)| {
            left -= votes;
            left < 0.0
        });
        middle.map_or(0.0, |(value, _)| value)
    }

    pub fn join(&self) -> Joined {
        let frames = self.forms.len();
        let by_identity = || self.scores.chunks_exact(frames);
        let mut best = vec![f32::MIN; frames];
        for scores in by_identity().take(self.judged) {
            best.iter_mut().zip(scores).for_each(|(best, scores)| *best = best.max(total(scores)));
        }
        // The favourite is near the top in most frames; no one frame can count much against it.
        let regret = |scores: &[Scores]| -> f32 {
            let behind =
                scores.iter().zip(&best).map(|(scores, best)| (best - total(scores)).min(1.0));
            self.weighed(behind)
        };
        let favourite = by_identity()
            .take(self.judged)
            .map(|scores| (regret(scores), scores))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let fits: Vec<f32> =
            favourite.iter().flat_map(|(_, scores)| scores.iter().map(total)).collect();
        let usual = self.quantile(&fits, 0.5).max(1e-6);
        let behind = |frame: usize| (best[frame] - fits[frame]) / DISSENT;
        let mut weights: Vec<f32> = (0..frames)
            .map(|frame| {
                let belongs = ((fits[frame] / usual - BELONGS_FROM) / 0.2).clamp(1e-3, 1.0);
                self.votes[frame] * self.forms[frame].side as f32 * belongs
                    / (1.0 + behind(frame).powi(4))
            })
            .collect();
        let sum: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= sum);
        let mean = |scores: &[Scores]| -> Scores {
            std::array::from_fn(|cue| {
                scores.iter().zip(&weights).map(|(scores, weight)| weight * scores[cue]).sum()
            })
        };
        let good = self.quantile(&fits, 0.8);
        let dissents = |frame: usize| behind(frame) > 1.0;
        let is_foreign = |frame: usize| fits[frame] < (FOREIGN_UNDER * good).min(good - FOREIGN_BY);
        let share = |counts: &dyn Fn(usize) -> bool| {
            self.weighed((0..frames).map(|frame| f32::from(counts(frame))))
                / self.votes.iter().sum::<f32>()
        };
        Joined {
            scores: by_identity().map(mean).collect(),
            frames_disagree: share(&dissents) >= MOST_DISSENT
                || share(&|frame| dissents(frame) || is_foreign(frame)) >= MOST_FOREIGN,
            weights,
        }
    }
}
