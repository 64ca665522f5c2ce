//! Products and Cholesky factors in f32, for work that is repeated for every identity.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatRef, Par};

use super::Matrix;
use super::lanes::{Lanes, vectorised};
use crate::error::{Degenerate, Result};

/// A matrix with no more energy than this is taken to be zero.
pub(super) const NO_ENERGY: f32 = 1e-20;

pub(crate) fn product(a: MatRef<'_, f32>, b: MatRef<'_, f32>) -> Matrix<f32> {
    let mut out = Matrix::zeros(a.nrows(), b.ncols());
    add_product(&mut out, a, b);
    out
}

pub(crate) fn add_product(sum: &mut Matrix<f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    matmul(sum.view_mut(), Accum::Add, a, b, 1.0, Par::Seq);
}

/// Adds `A Aᵀ`, but only on and above the diagonal.
pub(crate) fn add_gram(sum: &mut Matrix<f32>, a: MatRef<'_, f32>) {
    let (half, whole) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
    triangular::matmul(
        sum.view_mut(),
        half,
        Accum::Add,
        a,
        whole,
        a.transpose(),
        whole,
        1.0,
        Par::Seq,
    );
}

/// `L⁻¹`, where `L Lᵀ = S + ridge · trace(S) · I`. Only the upper half of `S` is read. A zero `S` gives the identity.
pub(crate) fn inverse_factor(s: &Matrix<f32>, ridge: f32) -> Result<Matrix<f32>> {
    let n = s.rows();
    let trace: f32 = (0..n).map(|i| s[(i, i)]).sum();
    let shift = if trace > NO_ENERGY { ridge * trace } else { 1.0 };
    let mut factor = s.t().to_owned();
    (0..n).for_each(|i| factor[(i, i)] += shift);
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f32>(n, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(factor.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .map_err(|_| Degenerate::NoConvergence)?;
    let mut inverse = Mat::zeros(n, n);
    invert_lower_triangular(inverse.as_mut(), factor.as_ref(), Par::Seq);
    let mut rows = Matrix::zeros(n, n);
    rows.view_mut().copy_from(&inverse);
    Ok(rows)
}

/// Scales each row to unit length.
pub(crate) fn normalise(rows: &mut Matrix<f32>) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.each_row_mut() {
                let (whole, rest) = row.as_chunks();
                let mut energy = Lanes::splat(1e-30);
                for &part in whole {
                    energy += Lanes(part) * Lanes(part);
                }
                let gain =
                    1.0 / rest.iter().fold(energy.sum(), |sum, value| sum + value * value).sqrt();
                for value in row {
                    *value *= gain;
                }
            }
        },
    );
}
