//! Principal angles, from both their cosines and their sines.
//!
//! The cosines are the singular values of `B Aᵀ`, and the sines those of `B − B Aᵀ A`. A cosine
//! cannot tell 1e-8 from 0, nor a sine π/2 − 1e-8 from π/2, so each angle is the `atan2` of both.

use super::Subspace;
use crate::algebra::{add_scaled, product, singular_values};
use crate::error::{Error, Result};

/// The angles between two subspaces of one shape, in radians, smallest first: as many as the lower rank.
pub fn principal_angles(a: &Subspace, b: &Subspace) -> Result<Vec<f64>> {
    if a.shape != b.shape {
        return Err(Error::invalid(
            "the second subspace",
            b.shape,
            format!("{}, like the first", a.shape),
        ));
    }
    let (a, b) = if a.rank() >= b.rank() { (&a.basis, &b.basis) } else { (&b.basis, &a.basis) };
    let overlap = product(b.view(), a.t());
    let mut outside = b.clone();
    add_scaled(outside.values_mut(), -1.0, product(overlap.view(), a.view()).values());
    let (cosines, sines) = (singular_values(&overlap)?, singular_values(&outside)?);
    Ok(sines.iter().rev().zip(cosines).map(|(sine, cosine)| sine.atan2(cosine)).collect())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::algebra::orthonormal_rows;
    use crate::testing::random_matrix;
    use crate::{Matrix, Size};

    #[test]
    fn tiny_and_nearly_right_angles_are_exact_side_by_side() {
        let angles = [1e-12, 1e-8, 0.7, FRAC_PI_2 - 1e-9, FRAC_PI_2];
        let axes = orthonormal_rows(random_matrix(11, 30, 1), 0.0);
        let shape = Size::new(5, 6).with_channels(1);
        let a = Subspace::from_basis(shape, axes.clone().truncated(6)).unwrap();
        let turned = Matrix::from_fn(5, 30, |i, j| {
            angles[i].cos() * axes[(i, j)] + angles[i].sin() * axes[(i + 6, j)]
        });
        let b = Subspace::from_basis(shape, turned).unwrap();
        for found in [principal_angles(&a, &b).unwrap(), principal_angles(&b, &a).unwrap()] {
            assert_eq!(found.len(), 5);
            assert!(
                found.iter().zip(angles).all(|(found, angle)| (found - angle).abs() < 1e-14),
                "{found:?}"
            );
        }
    }
}
