//! How surprising a best match would be, were the query a stranger.
//!
//! The evidence mixes the match's lead over its rivals, which is what counts in a crowd, with its
//! own fit, which is all there is in a gallery of one.

use crate::algebra::mean;
use crate::search::best;
use crate::stage::describe::cues::Cue;
use crate::stage::join::total;
use crate::stage::model::subspaces::{Scores, TERMS};

const RIVALS: usize = 3;
/// The odds against a stranger grow by a factor of e with this much more evidence.
const SPREAD: f64 = 0.36;
/// The odds against a stranger reaching the bar.
const ODDS_AT_BAR: f64 = 19.0;

/// What a stroke's lead is worth. At full worth, a bar that is smeared over two pixels is named as an l.
const STROKE_LEAD: f64 = 0.6;

/// By the number of identities: the share of the fit in the evidence, then the bar for an identity
/// with many samples, and for one with a single sample, then what the fit adds to either.
/// `docs/accuracy.md` says how they were set.
///
/// The bar is highest around five: a stranger often resembles one identity, and none of its rivals.
const BARS: [(f64, [f64; 4]); 7] = [
    (1.0, [1.0, 1.58, 1.22, 0.3]),
    (2.0, [0.6, 1.72, 1.28, 0.48]),
    (3.0, [0.55, 1.94, 1.6, 0.48]),
    (5.0, [0.5, 2.18, 1.88, 0.42]),
    (10.0, [0.15, 1.83, 1.8, 0.2]),
    (30.0, [0.05, 1.12, 1.36, 0.08]),
    (1000.0, [0.03, 1.0, 1.25, 0.08]),
];

/// A query's best match.
pub(crate) struct Winner<'a> {
    /// The track's scores against every identity that was scored.
    pub scores: &'a [Scores],
    /// The winner's place among them.
    pub place: usize,
    pub samples: usize,
    /// The share of the track that was compared in colour.
    pub colour: f32,
    /// Whether its frames were fitted, which gives a stranger many tries.
    pub was_fitted: bool,
    /// Strokes are all drawn alike, so one fits many, and only its lead over the nearest counts.
    pub is_stroke: bool,
}

impl Winner<'_> {
    /// Minus the log of the chance that a stranger has as much evidence, among so many `identities`.
    pub fn surprise(&self, identities: usize) -> f64 {
        let [share, many, one, for_poses] = bars(identities as f64);
        let mut evidence = share * self.fit() + (1.0 - share) * self.lead();
        if self.is_stroke {
            evidence = evidence.min(STROKE_LEAD * self.lead_over_nearest());
        }
        let bar = many
            + (one - many) / self.samples as f64
            + if self.was_fitted { for_poses } else { 0.0 };
        (ODDS_AT_BAR * ((evidence - bar) / SPREAD).exp()).ln_1p()
    }

    /// Each cue has its own rivals, so a match leads only as far as all cues agree on it.
    fn lead(&self) -> f64 {
        let lead = |cue: usize| {
            let all = self.scores.iter().map(|scores| f64::from(scores[cue])).enumerate();
            let rivals = best(all.filter(|(place, _)| *place != self.place), RIVALS);
            f64::from(self.scores[self.place][cue]) - mean(rivals.iter().map(|rival| rival.score))
        };
        (0..TERMS).map(lead).sum::<f64>() - 2.0 * self.mirroring()
    }

    fn lead_over_nearest(&self) -> f64 {
        let rivals = self.scores.iter().enumerate().filter(|(place, _)| *place != self.place);
        let nearest = rivals.map(|(_, scores)| total(scores)).fold(f32::MIN, f32::max);
        f64::from(total(&self.scores[self.place])) - f64::from(nearest)
    }

    /// How much better the edges fit once folded than a change of pose explains: the mark of a mirror image.
    fn mirroring(&self) -> f64 {
        (self.score(Cue::FoldedEdges) - 1.5 * self.score(Cue::Edges) - 0.4).max(0.0)
    }

    fn score(&self, cue: Cue) -> f64 {
        self.scores[self.place][cue as usize].into()
    }

    /// The mirror-blind cues lose least to a change of pose or light, so their level says most.
    /// Plain edges cap it, or a mirror image would fit; so do pixels, or noise would, with its edges everywhere.
    fn fit(&self) -> f64 {
        let blind = self.score(Cue::FoldedEdges) + 0.5 * self.score(Cue::Tones);
        // Colour has more to get wrong, and scores lower.
        blind.min(1.7 * self.score(Cue::Edges)).min(6.0 * self.score(Cue::Pixels))
            + 0.3 * f64::from(self.colour)
    }
}

fn bars(identities: f64) -> [f64; 4] {
    let next = BARS.partition_point(|(count, _)| *count < identities).clamp(1, BARS.len() - 1);
    let ((fewer, below), (more, above)) = (BARS[next - 1], BARS[next]);
    let along = ((identities / fewer).ln() / (more / fewer).ln()).min(1.0);
    std::array::from_fn(|i| below[i] + along * (above[i] - below[i]))
}
