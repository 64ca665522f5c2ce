//! The largest eigenvalue of many small symmetric matrices, one matrix in each SIMD lane.
//!
//! Householder reflections make each matrix tridiagonal, and bisection finds the least `x` for which
//! `x I − T` is positive definite. Neither branches on the data, nor slows down on close eigenvalues.

use crate::algebra::lanes::Lanes;

/// Halvings of an interval that starts under 2 wide; the result is then good to f32's last place.
const BISECTIONS: usize = 25;

/// `m` is `n × n`, of which the lower triangle is read and destroyed. `scratch` has `2 n` entries.
/// No eigenvalue may exceed `ceiling`.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // The indices are those of the matrices.
pub(super) fn largest(m: &mut [Lanes], n: usize, ceiling: f32, scratch: &mut [Lanes]) -> Lanes {
    let (v, p) = scratch.split_at_mut(n);
    for k in 0..n.saturating_sub(1) {
        let mut energy = Lanes::ZERO;
        for i in k + 1..n {
            v[i] = m[i * n + k];
            energy += v[i] * v[i];
        }
        // Only the square of each off-diagonal entry is needed later.
        m[(k + 1) * n + k] = energy;
        if k + 2 == n {
            break;
        }
        let (head, length) = (v[k + 1], energy.sqrt());
        v[k + 1] = head + head.if_positive(length, Lanes::ZERO - length);
        let beta = Lanes::splat(1.0) / (energy + head.abs() * length + 1e-30);
        for i in k + 1..n {
            p[i] = m[i * n + i] * v[i];
            for j in k + 1..i {
                p[i] += m[i * n + j] * v[j];
                p[j] += m[i * n + j] * v[i];
            }
        }
        let mut along = Lanes::ZERO;
        for i in k + 1..n {
            p[i] = p[i] * beta;
            along += p[i] * v[i];
        }
        along = along * beta * 0.5;
        for i in k + 1..n {
            p[i] -= along * v[i];
            for j in k + 1..=i {
                m[i * n + j] -= v[i] * p[j] + p[i] * v[j];
            }
        }
    }
    let mut low = m[0];
    for k in 1..n {
        low = low.max(m[k * n + k]);
    }
    let mut width = (Lanes::splat(ceiling) - low).max(Lanes::ZERO);
    // Three points a round: their chains of divisions overlap, where one chain would leave the CPU waiting.
    for _ in 0..BISECTIONS.div_ceil(2) {
        width = width * 0.25;
        let points = [low + width, low + width * 2.0, low + width * 3.0];
        let mut pivots = [points[0] - m[0], points[1] - m[0], points[2] - m[0]];
        for k in 1..n {
            for t in 0..3 {
                let next = points[t] - m[k * n + k] - m[k * n + k - 1] / pivots[t];
                pivots[t] = pivots[t].if_positive(next, pivots[t]);
            }
        }
        for t in 0..3 {
            low = pivots[t].if_positive(low, points[t]);
        }
    }
    low + width * 0.5
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::lanes::LANES;
    use crate::algebra::{Matrix, eigen, orthonormal_rows, product};
    use crate::testing::random_matrix;

    #[test]
    fn it_agrees_with_faer_on_spread_equal_and_zero_eigenvalues() {
        for n in [1, 2, 3, 6, 13] {
            let matrices: Vec<Matrix> = (0..LANES)
                .map(|lane| {
                    let mut rng = fastrand::Rng::with_seed(lane as u64);
                    let values: Vec<f64> = (0..n)
                        .map(|_| [rng.f64(), 0.0, 1.0 - 1e-6 * rng.f64(), -rng.f64()][lane % 4])
                        .collect();
                    let axes = orthonormal_rows(random_matrix(n, n, lane as u64), 0.0);
                    product(axes.t(), Matrix::from_fn(n, n, |i, j| values[i] * axes[(i, j)]).view())
                })
                .collect();
            let mut m: Vec<Lanes> = (0..n * n)
                .map(|at| Lanes(std::array::from_fn(|lane| matrices[lane].values()[at] as f32)))
                .collect();
            let found = largest(&mut m, n, 1.0, &mut vec![Lanes::ZERO; 2 * n]);
            for (found, matrix) in found.0.iter().zip(&matrices) {
                assert!((f64::from(*found) - eigen(matrix).unwrap().0[0]).abs() < 1e-6);
            }
        }
    }
}
