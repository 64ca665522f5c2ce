//! A box's proportions as evidence. The cues cannot see them, as every picture is made square.

use super::subject::Subject;
use crate::shape::Size;

/// The least doubt about the log of a box's width over its height: what a careful crop is off by.
const LEAST_DEVIATION: f32 = 0.12;
/// What a mismatch costs. At one deviation it is about a tenth of this, and it grows only as a log,
/// so that a squashed query can still be named. More harms detectors' boxes, which are often too wide.
const WEIGHT: f32 = 0.3;
/// A crop that is exactly square has often been resized, or is a cell of a grid.
const SQUARE_WEIGHT: f32 = 0.25;
/// A stroke has little else to go by.
const STROKE_WEIGHT: f32 = 8.0;

/// The log of width over height, and the doubt about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proportions {
    aspect: f32,
    variance: f32,
    weight: f32,
}

impl Proportions {
    /// An identity's. The more its samples differ, the less a mismatch counts.
    pub fn of_subjects(subjects: &[Subject]) -> Self {
        let count = subjects.len() as f32;
        let aspect = subjects.iter().map(|subject| subject.aspect).sum::<f32>() / count;
        let variance =
            subjects.iter().map(|subject| (subject.aspect - aspect).powi(2)).sum::<f32>() / count;
        Self { aspect, variance: variance + LEAST_DEVIATION.powi(2), weight: WEIGHT }
    }

    /// A frame's. Each end of each side has been rounded to a pixel.
    pub fn of_frame(size: Size, is_stroke: bool) -> Self {
        let [width, height] = [size.width as f32, size.height as f32];
        let weight = match () {
            () if is_stroke => STROKE_WEIGHT,
            () if size.width == size.height => SQUARE_WEIGHT,
            () => 1.0,
        };
        Self { aspect: size.aspect(), variance: (width.powi(-2) + height.powi(-2)) / 6.0, weight }
    }

    /// After a turn by a right angle.
    pub fn turned_a_quarter(self) -> Self {
        Self { aspect: -self.aspect, ..self }
    }

    /// 0 for equal proportions, and negative for others.
    pub fn score(self, other: Self) -> f32 {
        let squared = (self.aspect - other.aspect).powi(2) / (self.variance + other.variance);
        -self.weight * other.weight * (squared / 8.0).ln_1p()
    }
}
