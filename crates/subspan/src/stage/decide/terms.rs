//! The default method's evidence: a weighted sum of terms, which the [prior](super::prior) weighs.
//!
//! The terms hold the match's fit and its gap to the runner-up against what the winner's own pictures
//! get in this gallery. So each gallery, and each identity in it, has a bar of its own.

use super::USUAL_BAR;
use super::prior::{SIZES, WEIGHTS};
use crate::stage::describe::cues::{CUES, Cue};
use crate::stage::describe::form::Form;
use crate::stage::join::total;
use crate::stage::model::rehearsal::Rehearsal;
use crate::stage::model::subspaces::Scores;

/// Each term's name and value.
pub(crate) type Terms = [(&'static str, f32); TERMS];
pub(crate) const TERMS: usize = 20;
/// The rivals whose scores count.
pub(crate) const RIVALS: usize = 3;

/// The log odds between two identities, for each unit of their gap. A gap of a quarter can be named.
pub(crate) const CERTAINTY: f64 = 12.0;
/// Strokes are all drawn alike, so one fits many, and it needs this gap. With less, a bar that is
/// smeared over two pixels is named as an l.
const STROKE_GAP: f32 = 2.0;
/// What it costs to have none of the winner's colours, and others in their place.
const CLASH: f32 = 25.0;
/// What it costs to look like the winner's mirror image. The prior's strangers include too few of
/// either kind for these two to be fitted.
const MIRRORING: f32 = 8.0;

/// All that is known of a query's best match.
pub(crate) struct Case<'a> {
    pub identities: usize,
    pub scores: Scores,
    pub rivals: Option<Rivals>,
    /// The deviation of its score from frame to frame.
    pub spread: f32,
    pub rehearsal: &'a Rehearsal,
    /// From 0 to 1: how far the query's colours contradict the winner's.
    pub clash: f32,
    /// That of the frame that shows it best.
    pub form: Form,
    pub frames: usize,
    pub samples: usize,
}

/// How the best match leads.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rivals {
    /// Over the runner-up.
    pub gap: f32,
    /// The gap that the winner's own pictures have over the runner-up.
    pub usual_gap: f32,
    /// The runner-up's lead over the mean of the first [`RIVALS`].
    pub next_gaps: f32,
}

impl Case<'_> {
    /// The log odds against a stranger matching this well.
    pub fn strength(&self) -> f64 {
        let weighed = self.terms().into_iter().zip(weights(self.identities));
        let sum = weighed.map(|((_, term), weight)| term * weight).sum::<f32>()
            - CLASH * self.clash
            - MIRRORING * self.mirroring();
        let most = match self.rivals {
            Some(Rivals { gap, .. }) if self.form.is_stroke => 2.0 * (gap - STROKE_GAP),
            _ => f32::MAX,
        };
        USUAL_BAR + f64::from(sum.min(most))
    }

    /// Its score over the usual score of its own pictures.
    pub fn fit(&self) -> f32 {
        total(&self.scores).max(0.0) / total(&self.rehearsal.upright).max(1.0)
    }

    /// How much better the edges fit once folded than a change of pose explains: the mark of a mirror image.
    fn mirroring(&self) -> f32 {
        (self.scores[Cue::FoldedEdges as usize] - 1.5 * self.scores[Cue::Edges as usize] - 0.4)
            .max(0.0)
    }

    pub fn terms(&self) -> Terms {
        let Rivals { gap, usual_gap, next_gaps } = self.rivals.unwrap_or_default();
        let [gap, usual_gap, score] = [gap, usual_gap, total(&self.scores)].map(|x| x.max(0.0));
        let usual_score = total(&self.rehearsal.upright);
        let own = |cue: Cue| self.scores[cue as usize].max(0.0);
        // What an identity gives its own pictures upside down, it gives to many things.
        let upturned = |cue: Cue| self.rehearsal.upturned[cue as usize];
        [
            ("one", 1.0),
            ("root_gap", gap.sqrt()),
            ("gap_over_score", gap / (score + 1.0)),
            ("gap_over_usual_gap", gap / (usual_gap + 1.0)),
            ("log_gap_over_usual_gap", ((gap + 0.1) / (usual_gap + 1.0)).ln()),
            ("usual_gap", usual_gap),
            ("next_gaps", next_gaps),
            ("score", score),
            ("score_over_usual_score", self.fit()),
            ("score_spread", self.spread),
            ("mirror_blind_score", own(Cue::FoldedEdges) + own(Cue::Tones)),
            ("root_folded_edges", own(Cue::FoldedEdges).sqrt()),
            ("pose", self.scores[CUES]),
            ("usual_score", usual_score),
            ("upturned_pixels", upturned(Cue::Pixels)),
            ("upturned_folded_edges", upturned(Cue::FoldedEdges)),
            ("upturned_tones", upturned(Cue::Tones)),
            ("log_side", (self.form.side as f32).ln()),
            ("one_over_frames", 1.0 / self.frames as f32),
            ("one_over_samples", 1.0 / self.samples as f32),
        ]
    }
}

/// Between the sizes that were fitted, weights change with the log of the number of identities.
fn weights(identities: usize) -> [f32; TERMS] {
    let count = identities as f32;
    let next = SIZES.partition_point(|size| *size < count).clamp(1, SIZES.len() - 1);
    let along = ((count / SIZES[next - 1]).ln() / (SIZES[next] / SIZES[next - 1]).ln()).min(1.0);
    WEIGHTS.map(|by_size| by_size[next - 1] + along * (by_size[next] - by_size[next - 1]))
}
