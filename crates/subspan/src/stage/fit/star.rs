//! Sets of poses to try. A star is a pose and its neighbours on either side along each axis.
//!
//! Along each axis its three scores give a parabola, and so point to a peak. A model tolerates small
//! errors of pose, so taking the axes one at a time is close enough.

use std::f32::consts::TAU;

use super::pose::{AXES, Prior, Step};
use crate::algebra::spread_evenly;

/// In a star: the centre, then each axis down and up.
pub(super) const POSES: usize = 1 + 2 * AXES;

/// What a pose costs for each squared deviation of the prior.
const COST_OF_DISTANCE: f32 = 0.04;
/// What it costs not to take the frame as given. Some pose always fits a little better by chance. More
/// spares exact crops, and harms loose ones.
const COST_OF_MOVING: f32 = 0.15;
/// Far from its peak a score is flat or bends the wrong way, so a parabola is taken to bend at least this
/// much, and is trusted up to so many times the star's reach. At 1 or 2, half a point more is wrong.
const LEAST_BEND: f32 = 0.07;
const FURTHEST: f32 = 1.3;
/// The share of a neighbour's gain that is taken to add to the other axes' gains.
const ADDITIVE: f32 = 0.7;

#[derive(Clone, Copy)]
pub(super) struct Star {
    pub centre: Step,
    /// How far the neighbours are, in deviations of the prior.
    pub reach: f32,
}

/// A pose, and its score less its cost.
#[derive(Clone, Copy)]
pub(super) struct Peak {
    pub step: Step,
    pub score: f32,
}

impl Peak {
    /// The best of some poses, which have these scores.
    pub fn among(steps: &[Step; POSES], scores: &[f32; POSES]) -> Self {
        let poses =
            steps.iter().zip(scores).map(|(&step, score)| Self { step, score: score - cost(step) });
        poses.reduce(Self::better).expect("there are poses")
    }

    pub fn better(self, other: Self) -> Self {
        if other.score > self.score { other } else { self }
    }
}

pub(super) fn cost(step: Step) -> f32 {
    COST_OF_MOVING + COST_OF_DISTANCE * Prior::distance(step)
}

/// Poses spread within a star's reach, but off along all axes at once. Each `number` gives others.
pub(super) fn scattered(number: usize, Star { centre, reach }: Star) -> [Step; POSES] {
    std::array::from_fn(|pose| {
        let uniform = |axis: usize| spread_evenly(1 + number * POSES + pose, axis) as f32;
        std::array::from_fn(|axis| centre[axis] + reach * (TAU * uniform(axis)).sin())
    })
}

impl Star {
    pub fn steps(self) -> [Step; POSES] {
        let mut steps = [self.centre; POSES];
        for axis in 0..AXES {
            steps[1 + 2 * axis][axis] -= self.reach;
            steps[2 + 2 * axis][axis] += self.reach;
        }
        steps
    }

    /// The best pose that some `scores` of its poses promise.
    pub fn peak(self, scores: &[f32; POSES]) -> Peak {
        let Self { centre: mut step, reach } = self;
        let mut score = scores[0];
        for (axis, &[down, up]) in scores[1..].as_chunks().0.iter().enumerate() {
            let slope = (up - down) / (2.0 * reach);
            let bend = ((2.0 * scores[0] - up - down) / (reach * reach)).max(LEAST_BEND);
            let pull = 2.0 * COST_OF_DISTANCE * (Prior::usual()[axis] - step[axis]);
            let top = ((slope + pull) / (bend + 2.0 * COST_OF_DISTANCE))
                .clamp(-FURTHEST * reach, FURTHEST * reach);
            // A score that rises on both sides has no peak between them, so the neighbours compete too.
            let moves = [
                (top, slope * top - bend * top * top / 2.0),
                (-reach, ADDITIVE * (down - scores[0])),
                (reach, ADDITIVE * (up - scores[0])),
            ];
            let net =
                |(along, gain): &(f32, f32)| gain + pull * along - COST_OF_DISTANCE * along * along;
            let (along, gain) =
                moves.into_iter().max_by(|a, b| net(a).total_cmp(&net(b))).unwrap_or_default();
            step[axis] += along;
            score += gain;
        }
        Peak { step, score: score - cost(step) }
    }
}
