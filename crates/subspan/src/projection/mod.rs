//! Shrinking as a linear operator, `P = rows ⊗ cols`.
//!
//! `P` is never formed: an `H × W` image `X` shrinks to `rows · X · colsᵀ`.

mod axis;
mod exact;
mod kernel;
pub(crate) mod warp;

use std::sync::Arc;

pub(crate) use axis::{AxisWeights, gaussian, window_matrix};
pub(crate) use exact::LinearMap;
pub use kernel::Kernel;

use crate::algebra::transpose;
use crate::shape::Size;

/// Resamples images of one size to another.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    pub rows: Arc<AxisWeights>,
    pub cols: Arc<AxisWeights>,
}

impl Projection {
    pub fn new(kernel: Kernel, from: Size, to: Size) -> Self {
        let axis = |inputs, outputs| AxisWeights::shared(kernel, inputs, outputs);
        Self { rows: axis(from.height, to.height), cols: axis(from.width, to.width) }
    }

    pub fn from_matrices(rows: &crate::Matrix, cols: &crate::Matrix) -> Self {
        Self {
            rows: Arc::new(AxisWeights::from_matrix(rows)),
            cols: Arc::new(AxisWeights::from_matrix(cols)),
        }
    }

    /// Resamples an image of `channels` interleaved values a pixel.
    pub fn apply<T: Copy + Into<f32>>(&self, image: &[T], channels: usize) -> Vec<f32> {
        let (height, width) = (self.rows.outputs(), self.cols.outputs());
        let run = self.cols.inputs() * channels;
        let mut flattened = vec![0.0; height * run];
        self.rows.apply(image, run, &mut flattened);
        // Transposed, the second axis also has long runs of values for SIMD to work on.
        let mut narrowed = vec![0.0; width * channels * height];
        self.cols.apply(&transposed(&flattened, run), channels * height, &mut narrowed);
        transposed(&narrowed, height)
    }
}

/// Swaps the axes of a matrix with `cols` columns.
pub(crate) fn transposed(values: &[f32], cols: usize) -> Vec<f32> {
    let mut out = vec![0.0; values.len()];
    let rows = values.len() / cols;
    transpose(|row| &values[row * cols..], [rows, cols], &mut out, rows);
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Matrix;

    proptest! {
        #![proptest_config(crate::testing::cases(64))]

        #[test]
        fn the_fast_path_agrees_with_the_exact_one(
            kernel in prop::sample::select(Kernel::ALL),
            sides in prop::array::uniform4(1usize..80),
            channels in prop::sample::select(&[1usize, 3][..]),
            seed: u64,
        ) {
            let (from, to) = (Size::new(sides[0], sides[1]), Size::new(sides[2], sides[3]));
            let mut rng = fastrand::Rng::with_seed(seed);
            let image: Vec<u8> = (0..from.pixels() * channels).map(|_| rng.u8(..)).collect();
            let exact = LinearMap::resampling(kernel, from.with_channels(channels), to)
                .apply(&Matrix::from_fn(1, image.len(), |_, j| image[j].into()));
            let fast = Projection::new(kernel, from, to).apply(&image, channels);
            prop_assert_eq!(fast.len(), exact.cols());
            for (fast, exact) in fast.iter().zip(exact.values()) {
                prop_assert!((f64::from(*fast) - exact).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn halving_has_the_textbook_weights() {
        assert_eq!(Kernel::Area.matrix(4, 2).row(0), [0.5, 0.5, 0.0, 0.0]);
        assert_eq!(Kernel::Bilinear.matrix(6, 3).row(1), [0.0, 0.125, 0.375, 0.375, 0.125, 0.0]);
        assert_eq!(
            Kernel::OpenCvCubic.matrix(6, 3).row(1),
            [0.0, -0.09375, 0.59375, 0.59375, -0.09375, 0.0]
        );
    }
}
