//! Products and decompositions in f64. No function here is generic, as faer is slow to compile.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatRef, Par, Side};

use super::Matrix;
use super::lanes::vectorised;
use crate::error::{Degenerate, Error, Result};

pub(crate) fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Matrix {
    let mut out = Matrix::zeros(a.nrows(), b.ncols());
    matmul(out.view_mut(), Accum::Replace, a, b, 1.0, Par::Seq);
    out
}

/// The inner products of all rows with each other.
pub(crate) fn gram(rows: &Matrix) -> Matrix {
    product(rows.view(), rows.t())
}

/// Eigenvalues of a symmetric matrix, largest first, and the eigenvectors as rows.
pub(crate) fn eigen(symmetric: &Matrix) -> Result<(Vec<f64>, Matrix)> {
    let found =
        symmetric.view().self_adjoint_eigen(Side::Lower).map_err(|_| Degenerate::NoConvergence)?;
    let n = symmetric.rows();
    let values = (0..n).rev().map(|i| found.S()[i]).collect();
    Ok((values, Matrix::from_fn(n, n, |i, j| found.U()[(j, n - 1 - i)])))
}

/// `M = leftᵀ · diag(values) · right`, with the largest value first.
pub(crate) struct Svd {
    pub left: Matrix,
    pub values: Vec<f64>,
    pub right: Matrix,
}

pub(crate) fn svd(matrix: &Matrix) -> Result<Svd> {
    let found = matrix.view().thin_svd().map_err(|_| Degenerate::NoConvergence)?;
    let count = matrix.rows().min(matrix.cols());
    Ok(Svd {
        left: Matrix::from_fn(count, matrix.rows(), |i, j| found.U()[(j, i)]),
        values: (0..count).map(|i| found.S()[i]).collect(),
        right: Matrix::from_fn(count, matrix.cols(), |i, j| found.V()[(j, i)]),
    })
}

/// Largest first.
pub(crate) fn singular_values(matrix: &Matrix) -> Result<Vec<f64>> {
    Ok(matrix.view().singular_values().map_err(|_| Degenerate::NoConvergence)?)
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            // Separate sums let the compiler vectorise without reordering any one of them.
            let mut sums = [0.0; 32];
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
            for (a, b) in a.iter().zip(b) {
                for i in 0..32 {
                    sums[i] += a[i] * b[i];
                }
            }
            for ((sum, a), b) in sums.iter_mut().zip(a_rest).zip(b_rest) {
                *sum += a * b;
            }
            for half in [16, 8, 4, 2, 1] {
                for i in 0..half {
                    sums[i] += sums[i + half];
                }
            }
            sums[0]
        },
    )
}

pub(crate) fn norm(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// `target += factor · source`.
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    vectorised(
        #[inline(always)]
        || target.iter_mut().zip(source).for_each(|(t, s)| *t += factor * s),
    );
}

pub(crate) fn scale(vector: &mut [f64], factor: f64) {
    vector.iter_mut().for_each(|value| *value *= factor);
}

/// Takes from `vector` its part in the span of orthonormal rows.
pub(crate) fn remove_span(vector: &mut [f64], orthonormal: &Matrix) {
    for direction in orthonormal.each_row() {
        add_scaled(vector, -dot(vector, direction), direction);
    }
}

/// Gram–Schmidt, which keeps the order of directions. Rows that add at most `negligible` are dropped.
pub(crate) fn orthonormal_rows(mut rows: Matrix, negligible: f64) -> Matrix {
    let (cols, mut kept) = (rows.cols(), 0);
    for i in 0..rows.rows() {
        let values = rows.values_mut();
        values.copy_within(i * cols..(i + 1) * cols, kept * cols);
        let (basis, rest) = values.split_at_mut(kept * cols);
        let row = &mut rest[..cols];
        let mut length = norm(row);
        // A second pass restores the orthogonality that cancellation took from the first.
        for _ in 0..2 {
            for direction in basis.chunks_exact(cols) {
                add_scaled(row, -dot(row, direction), direction);
            }
            if std::mem::replace(&mut length, norm(row)) < 1.5 * length {
                break;
            }
        }
        if length > negligible {
            scale(row, 1.0 / length);
            kept += 1;
        }
    }
    rows.truncated(kept)
}

/// The sign that makes a vector's largest entry positive, so that directions are reproducible.
pub(crate) fn canonical_sign(vector: &[f64]) -> f64 {
    vector
        .iter()
        .fold(0.0, |best: f64, &value| if value.abs() > best.abs() { value } else { best })
        .signum()
}

pub(crate) fn check_finite(values: &[f64]) -> Result<()> {
    if values.iter().fold(true, |finite, value| finite & value.is_finite()) {
        Ok(())
    } else {
        Err(Error::NotFinite)
    }
}

/// The upper median.
pub(crate) fn median<T: Copy + PartialOrd>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
    values.get(values.len() / 2).copied()
}

/// The nearest multiple of `1 / steps`. Adding 0 turns −0 into 0.
pub(crate) fn rounded(number: f64, steps: f64) -> f64 {
    (number * steps).round() / steps + 0.0
}

/// The mean, or 0 for no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

/// A standard normal number, by the Box–Muller transform.
pub(crate) fn normal(rng: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Coordinate `axis` of point `index` of an evenly spread sequence in the unit cube.
pub(crate) fn spread_evenly(index: usize, axis: usize) -> f64 {
    const PRIMES: [f64; 12] = [2.0, 3.0, 5.0, 7.0, 11.0, 13.0, 17.0, 19.0, 23.0, 29.0, 31.0, 37.0];
    ((index + 1) as f64 * PRIMES[axis].sqrt()).fract()
}
