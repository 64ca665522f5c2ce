//! Joins the scores of a query's frames, and leaves out frames that do not belong.

use super::cues::CUES;
use super::form::Form;
use super::model::Scores;
use crate::algebra::median;

/// A frame dissents if it scores this much higher for some identity than for the track's favourite.
const DISSENT: f32 = 1.5;
/// A frame that fits the favourite less than this share of the usual is spoilt, or of something else.
const BELONGS_FROM: f32 = 0.6;

/// Every frame's scores against some identities.
pub(super) struct Table {
    /// The form of each frame.
    pub forms: Vec<Form>,
    pub identities: Vec<usize>,
    /// `identities × frames`.
    pub scores: Vec<Scores>,
    /// Only so many identities, from the first, bear on the weights and the confidence.
    pub judged: usize,
}

/// A whole track's scores.
pub(super) struct Joined {
    /// The share of each frame.
    pub weights: Vec<f32>,
    /// One for each of the table's identities.
    pub scores: Vec<Scores>,
    pub frames_disagree: bool,
}

pub(super) fn total(scores: &Scores) -> f32 {
    scores.iter().sum()
}

impl Table {
    pub fn join(&self) -> Joined {
        let frames = self.forms.len();
        let by_identity = || self.scores.chunks_exact(frames);
        let mut best = vec![f32::MIN; frames];
        for scores in by_identity().take(self.judged) {
            best.iter_mut().zip(scores).for_each(|(best, scores)| *best = best.max(total(scores)));
        }
        // The favourite is near the top in most frames; no one frame can count much against it.
        let regret = |scores: &[Scores]| -> f32 {
            scores.iter().zip(&best).map(|(scores, best)| (best - total(scores)).min(1.0)).sum()
        };
        let favourite = by_identity()
            .take(self.judged)
            .map(|scores| (regret(scores), scores))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let fits: Vec<f32> =
            favourite.iter().flat_map(|(_, scores)| scores.iter().map(total)).collect();
        let usual = median(fits.iter().copied()).unwrap_or(0.0).max(1e-6);
        let behind = |frame: usize| (best[frame] - fits[frame]) / DISSENT;
        let mut weights: Vec<f32> = (0..frames)
            .map(|frame| {
                let belongs = ((fits[frame] / usual - BELONGS_FROM) / 0.2).clamp(1e-3, 1.0);
                self.forms[frame].side as f32 * belongs / (1.0 + behind(frame).powi(4))
            })
            .collect();
        let sum: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= sum);
        let mean = |scores: &[Scores]| -> [f32; CUES] {
            std::array::from_fn(|cue| {
                scores.iter().zip(&weights).map(|(scores, weight)| weight * scores[cue]).sum()
            })
        };
        let dissenters = (0..frames).filter(|&frame| behind(frame) > 1.0).count();
        Joined {
            scores: by_identity().map(mean).collect(),
            frames_disagree: 5 * dissenters >= 2 * frames,
            weights,
        }
    }
}
