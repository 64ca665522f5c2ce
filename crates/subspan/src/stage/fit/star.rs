//! A pose and its neighbours on either side along each axis, and the peak that their scores point to.
//!
//! Along each axis the three scores give a parabola. A model tolerates small errors of pose, so taking
//! the axes one at a time is close enough.

use super::pose::{AXES, Prior, Step};

/// The centre, then each axis down and up.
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

/// It is nothing for the frame as given.
pub(super) fn cost(step: Step) -> f32 {
    if step == Step::default() {
        0.0
    } else {
        COST_OF_MOVING + COST_OF_DISTANCE * Prior::distance(step)
    }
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

    /// The best pose that some `scores` of its poses promise. `share` is how much of a whole score they are.
    pub fn peak(self, scores: &[f32; POSES], share: f32) -> Peak {
        let Self { centre, reach } = self;

        let (mut step, mut gains) = (centre, [0.0; AXES]);
        for (axis, &[down, up]) in scores[1..].as_chunks().0.iter().enumerate() {
            let slope = (up - down) / (2.0 * reach * share);
            let bend = ((2.0 * scores[0] - up - down) / (reach * reach * share)).max(LEAST_BEND);
            let pull = 2.0 * COST_OF_DISTANCE * (Prior::usual()[axis] - centre[axis]);
            let along = ((slope + pull) / (bend + 2.0 * COST_OF_DISTANCE))
                .clamp(-FURTHEST * reach, FURTHEST * reach);
            step[axis] += along;
            gains[axis] = slope * along - bend * along * along / 2.0;
        }
        let score = scores[0] / share + gains.iter().sum::<f32>() - cost(step);
        Peak { step, score }
    }
}
