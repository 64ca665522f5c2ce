//! `V = chol(A Aᵀ + ridge · ‖A‖² · I)⁻¹ A`: orthonormal rows, but for directions weaker than the ridge, which fade.
//!
//! It is modified Gram–Schmidt on `[A, √ridge · ‖A‖ · I]`, of which the right part is then dropped. That never
//! forms `A Aᵀ`, so f32 resolves far weaker directions than a Cholesky factor would.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Matrix;
use super::lanes::{LANES, Lanes, vectorised};
use super::single::NO_ENERGY;

/// A direction with less than this share of the energy is lost in the rounding of f32.
pub(crate) const LEAST_RIDGE: f32 = 1e-11;

pub(crate) fn softly_orthonormal(a: &Matrix<f32>, ridge: f32) -> Matrix<f32> {
    let (count, length) = (a.rows(), a.cols());
    let width = (length + count).div_ceil(LANES);
    let mut rows = vec![Lanes::ZERO; count * width];
    for (row, given) in rows.chunks_exact_mut(width).zip(a.each_row()) {
        cast_slice_mut(row)[..length].copy_from_slice(given);
    }
    vectorised(
        #[inline(always)]
        || {
            let energy = dot(&rows, &rows);
            let diagonal = if energy > NO_ENERGY { (ridge * energy).sqrt() } else { 1.0 };
            for (i, row) in rows.chunks_exact_mut(width).enumerate() {
                cast_slice_mut(row)[length + i] = diagonal;
            }
            for i in 0..count {
                let (row, later) = rows[i * width..].split_at_mut(width);
                let gain = 1.0 / dot(row, row).sqrt();
                for value in &mut *row {
                    *value = *value * gain;
                }
                // All products come before any subtraction, so that none waits for its own sum.
                for some in later.chunks_mut(LANES * width) {
                    let mut along = Lanes::ZERO;
                    for (along, other) in along.0.iter_mut().zip(some.chunks_exact(width)) {
                        *along = -dot(row, other);
                    }
                    for (other, &along) in some.chunks_exact_mut(width).zip(&along.0) {
                        for (other, &own) in other.iter_mut().zip(&*row) {
                            other.add_product(own, along.into());
                        }
                    }
                }
            }
        },
    );
    let mut v = Matrix::zeros(count, length);
    for (out, row) in v.each_row_mut().zip(rows.chunks_exact(width)) {
        out.copy_from_slice(&cast_slice(row)[..length]);
    }
    v
}

#[inline(always)]
fn dot(a: &[Lanes], b: &[Lanes]) -> f32 {
    let mut sum = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sum.add_product(a, b);
    }
    sum.sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{gram, product, singular_values};
    use crate::testing::random_matrix;

    #[test]
    fn each_direction_keeps_its_share_of_itself_and_the_ridge() {
        for (count, fading, ridge, tolerance) in
            [(20, 1.0f64, 0.01, 1e-5), (40, 0.7, LEAST_RIDGE, 0.02)]
        {
            let noise = random_matrix(count, 50, 1);
            let faded = Matrix::from_fn(count, 50, |i, j| noise[(i, j)] * fading.powi(i as i32));
            let a = product(random_matrix(count, count, 2).view(), faded.view());
            let energies =
                Vec::from_iter(singular_values(&a).unwrap().iter().map(|value| value * value));
            let shift = f64::from(ridge) * energies.iter().sum::<f64>();
            let soft = softly_orthonormal(&a.map(|value| value as f32), ridge).map(f64::from);
            for (found, energy) in singular_values(&gram(&soft)).unwrap().iter().zip(energies) {
                assert!((found - energy / (energy + shift)).abs() < tolerance, "{found} {energy}");
            }
        }
    }
}
