//! Linear maps between image spaces, in f64, for the papers' methods.

use faer::MatRef;

use super::Kernel;
use crate::algebra::{Matrix, product};
use crate::shape::{Shape, Size};

/// `X ↦ rows · X · colsᵀ`, with an image `X` held as `height × (width · channels)`.
///
/// A map that is not separable sees the image as one long row, and has a 1 × 1 `rows`.
#[derive(Clone, Debug)]
pub(crate) struct LinearMap {
    pub rows: Matrix,
    pub cols: Matrix,
}

impl LinearMap {
    pub fn resampling(kernel: Kernel, from: Shape, to: Size) -> Self {
        Self {
            rows: kernel.matrix(from.size.height, to.height),
            cols: per_channel(&kernel.matrix(from.size.width, to.width), from.channels),
        }
    }

    /// A dense matrix, applied to each of `channels` interleaved channels.
    pub fn dense(matrix: &Matrix, channels: usize) -> Self {
        Self { rows: Matrix::from_fn(1, 1, |_, _| 1.0), cols: per_channel(matrix, channels) }
    }

    pub fn transposed(&self) -> Self {
        Self { rows: self.rows.transposed(), cols: self.cols.transposed() }
    }

    /// First `inner`, then this map.
    pub fn after(&self, inner: &Self) -> Self {
        Self {
            rows: product(self.rows.view(), inner.rows.view()),
            cols: product(self.cols.view(), inner.cols.view()),
        }
    }

    /// Maps each row of `images`.
    pub fn apply(&self, images: &Matrix) -> Matrix {
        let height = self.rows.cols();
        let stacked =
            MatRef::from_row_major_slice(images.values(), images.rows() * height, self.cols.cols());
        let narrowed = product(stacked, self.cols.t());
        let mut out = Matrix::zeros(0, self.rows.rows() * self.cols.rows());
        for i in 0..images.rows() {
            out.push_row(
                product(self.rows.view(), narrowed.view().subrows(i * height, height))
                    .into_values(),
            );
        }
        out
    }
}

/// The Kronecker product of `matrix` with the identity on `channels`.
fn per_channel(matrix: &Matrix, channels: usize) -> Matrix {
    Matrix::from_fn(matrix.rows() * channels, matrix.cols() * channels, |i, j| {
        if i % channels == j % channels { matrix[(i / channels, j / channels)] } else { 0.0 }
    })
}
