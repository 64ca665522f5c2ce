//! The ladder of square sizes at which queries and identities meet, and the way onto it.

use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;

use super::stroke;
use crate::algebra::{Matrix, product, scale, svd};
use crate::frame::{Frame, range, recoloured, without_hot_pixels};
use crate::projection::{AxisWeights, Kernel, Projection};
use crate::sample::Sample;
use crate::shape::{Shape, Size};

/// Past 24 pixels, errors of position outweigh the detail gained.
pub(crate) const LADDER: [usize; 10] = [5, 6, 7, 8, 9, 10, 12, 16, 20, 24];
/// The side of the sharp picture that every small one is taken to be shrunk from.
const SCENE: usize = 96;

/// A rung of the ladder, in grey or colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Form {
    pub side: usize,
    pub channels: usize,
    /// Whether pictures are first [drawn as strokes](super::stroke).
    pub is_stroke: bool,
}

impl Form {
    /// The form of every stroke.
    pub const STROKE: Self = Self { side: 12, channels: 1, is_stroke: true };

    pub const fn new(side: usize, channels: usize) -> Self {
        Self { side, channels, is_stroke: false }
    }

    /// The richest form that a picture of this shape can fill.
    pub fn of(shape: Shape) -> Self {
        let rung = LADDER.into_iter().rfind(|&side| side <= shape.size.short_side());
        Self::new(rung.unwrap_or(LADDER[0]), shape.channels)
    }

    /// What both have.
    pub fn shared(self, other: Self) -> Self {
        if self.is_stroke {
            return self;
        }
        Self::new(self.side.min(other.side), self.channels.min(other.channels))
    }

    /// Whether a picture of this shape has all that the form holds.
    pub fn is_filled_by(self, shape: Shape) -> bool {
        self.is_within(Self::of(shape))
    }

    /// Whether the other has all that it holds.
    pub fn is_within(self, other: Self) -> bool {
        self.shared(other) == self
    }

    /// What either has.
    pub fn either(self, other: Self) -> Self {
        Self::new(self.side.max(other.side), self.channels.max(other.channels))
    }

    /// Its place on the ladder.
    pub fn rung(self) -> usize {
        LADDER.partition_point(|&side| side < self.side)
    }

    pub fn values(self) -> usize {
        self.side * self.side * self.channels
    }

    /// A frame in this form. Values below zero are no amount of light, so the least becomes black.
    pub fn frame(self, frame: &Frame) -> Vec<f32> {
        if self.is_stroke {
            return stroke::drawn(frame, self.side);
        }
        let values = without_hot_pixels(frame.values(), frame.is_deep());
        let black = range(&values).0.min(0.0);
        self.resampled(&values, frame.shape(), -black, 2 * self.side)
    }

    /// A sample in this form, in its own unit of brightness.
    pub fn sample(self, sample: &Sample) -> Vec<f32> {
        if self.is_stroke {
            return stroke::drawn(&sample.frame(), self.side);
        }
        let lift = sample.offset.max(0.0) / sample.step;
        match sample.deep_levels() {
            Some(levels) => {
                self.resampled(&without_hot_pixels(&levels, true), sample.shape, lift, self.side)
            }
            None => self.resampled(&sample.levels, sample.shape, lift, self.side),
        }
    }

    /// An axis of up to `sharp_up_to` pixels is carried, so that it is not blurred a second time.
    pub fn resampled<T: Copy + Into<f32>>(
        self,
        values: &[T],
        shape: Shape,
        lift: f32,
        sharp_up_to: usize,
    ) -> Vec<f32> {
        let axis = |from| match from {
            _ if from <= sharp_up_to => carry(from, self.side),
            _ => AxisWeights::shared(Kernel::Bicubic, from, self.side),
        };
        let mut values = if shape.size == Size::new(self.side, self.side) {
            values.iter().map(|&value| value.into()).collect()
        } else {
            Projection { rows: axis(shape.size.height), cols: axis(shape.size.width) }
                .apply(values, shape.channels)
        };
        values.iter_mut().for_each(|value| *value += lift);
        recoloured(values, shape.channels, self.channels)
    }
}

/// `P_to · P_from⁺`: the least scene that shrinks to `from` pixels, shrunk to `to` instead.
pub(crate) fn carry(from: usize, to: usize) -> Arc<AxisWeights> {
    static KNOWN: LazyLock<Cache<(usize, usize), Arc<AxisWeights>>> =
        LazyLock::new(|| Cache::new(1024));
    KNOWN.get(&(from, to)).unwrap_or_else(|| {
        let p = svd(&Kernel::Bicubic.matrix(SCENE, from)).expect("shrinking is well conditioned");
        let scaled = Matrix::from_fn(from, from, |i, j| p.left[(i, j)] / p.values[i]);
        let lift = product(p.right.t(), scaled.view());
        let mut carried = product(Kernel::Bicubic.matrix(SCENE, to).view(), lift.view());
        // A flat picture stays flat.
        for row in carried.each_row_mut() {
            scale(row, 1.0 / row.iter().sum::<f64>());
        }
        let weights = Arc::new(AxisWeights::from_matrix(&carried));
        KNOWN.insert((from, to), weights.clone());
        weights
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn carrying_a_small_frame_is_like_shrinking_the_scene() {
        let wave =
            |at: usize| 2.0 + (0.11 * (at % 96) as f32).sin() * (0.07 * (at / 96) as f32).cos();
        let scene =
            Frame::new(Size::new(96, 96).with_channels(1), (0..96 * 96).map(wave).collect())
                .unwrap();
        let expected = scene.resized(Size::new(10, 10), Kernel::Bicubic);
        let small = scene.resized(Size::new(14, 11), Kernel::Bicubic);
        let carried = Form::of(small.shape()).frame(&small);
        assert_eq!(carried.len(), 100);
        assert!(carried.iter().zip(expected.values()).all(|(a, b)| (a - b).abs() < 0.02));
    }
}
