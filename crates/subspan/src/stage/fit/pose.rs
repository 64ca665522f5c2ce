//! Where a thing lies in its frame, and how likely that is.

use crate::frame::{Frame, Region, Turn};
use crate::options::USUAL_SLACK;

/// Shift across and down, log size, log stretch, and tilt.
pub(super) const AXES: usize = 5;

/// Deviations of a detector's boxes at the usual slack: shifts in shares of the side, tilt in degrees.
const SHIFT: f32 = 0.06;
const SIZE: f32 = 0.12;
const STRETCH: f32 = 0.04;
const TILT: f32 = 6.0;
/// The stretch goes no further than so many deviations. With more, the fit cuts the accent off a letter
/// and finds the plain letter in what is left.
const MOST_STRETCH: f32 = 1.5;
/// A box in its scene is also off by about this many pixels, which is much for a tiny one. Less loses
/// road signs whose box is a pixel off; more loses those whose box is exact.
const BOX_ROUNDING: f32 = 0.6;
/// Boxes are more often too wide than too tight, so the thing is usually a little smaller than its frame.
const USUAL_SIZE: f32 = -0.04;

/// A pose in deviations of the prior, from the frame as it was given.
pub(super) type Step = [f32; AXES];

/// The thing's box within its frame. The default is the frame itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pose {
    /// Of its centre, in shares of the frame's sides.
    pub shift: [f32; 2],
    /// The logs of its sides over the frame's.
    pub log_sides: [f32; 2],
    /// Degrees anticlockwise.
    pub tilt: f32,
}

impl Pose {
    /// The box before it is tilted about its centre, for a frame that lies at `place`.
    pub fn region(&self, place: Region) -> Region {
        let width = place.width * f64::from(self.log_sides[0]).exp();
        let height = place.height * f64::from(self.log_sides[1]).exp();
        Region {
            left: place.left + place.width * (0.5 + f64::from(self.shift[0])) - width / 2.0,
            top: place.top + place.height * (0.5 + f64::from(self.shift[1])) - height / 2.0,
            width,
            height,
        }
    }
}

/// A normal distribution of poses.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    deviations: Step,
}

impl Prior {
    pub fn new(slack: f64, turn: Turn, frame: &Frame) -> Self {
        let rounding = if frame.surroundings.is_some() { BOX_ROUNDING } else { 0.0 };
        let shift = |side: usize| SHIFT.hypot(rounding / side as f32);
        let scale = (slack / USUAL_SLACK) as f32;
        let allowed = match turn {
            Turn::Degrees(degrees @ ..Turn::TILT) => f32::from(degrees) / f32::from(Turn::TILT),
            _ => 1.0,
        };
        // A long thin box could not hold its thing at the usual tilt.
        let room = (2.0 * (-frame.aspect().abs()).exp()).min(1.0);
        Self {
            deviations: [
                shift(frame.native_size().width) * scale,
                shift(frame.native_size().height) * scale,
                SIZE * scale,
                STRETCH * scale,
                TILT * allowed * room,
            ],
        }
    }

    pub fn pose(&self, step: Step) -> Pose {
        let [across, down, size, stretch, tilt] =
            std::array::from_fn(|axis| step[axis] * self.deviations[axis]);
        let most = MOST_STRETCH * self.deviations[3];
        let stretch = stretch.clamp(-most, most);

        Pose { shift: [across, down], log_sides: [size + stretch, size - stretch], tilt }
    }

    /// The likeliest step.
    pub const fn usual() -> Step {
        [0.0, 0.0, USUAL_SIZE / SIZE, 0.0, 0.0]
    }

    /// The squared distance of a step from the likeliest.
    pub fn distance(step: Step) -> f32 {
        step.iter().zip(Self::usual()).map(|(step, usual)| (step - usual).powi(2)).sum()
    }
}
