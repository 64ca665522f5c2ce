//! Principal directions: the leading right singular vectors of `X`, which has one image a row.
//!
//! They come from the eigenvectors of `X Xᵀ` in f64; f32 loses orthogonality on near-equal frames.

use super::{Fit, Subspace};
use crate::algebra::{
    Matrix, add_scaled, canonical_sign, check_finite, eigen, gram, norm, normal, orthonormal_rows,
    product, scale,
};
use crate::error::{Degenerate, Error, Result};
use crate::frame::Frame;
use crate::projection::Kernel;
use crate::shape::Shape;
use crate::{limits, parallel};

/// Directions weaker than this share of `‖X‖`, taken before centring, are rounding.
const WEAKEST: f64 = 1e-5;
/// Past this many images, iterating costs less than the cubic eigenproblem.
const DIRECT_UP_TO: usize = 600;

impl Subspace {
    /// Fits at most `rank` directions. Frames of different sizes are first brought to their median.
    pub fn fit(frames: &[Frame], rank: usize, center: bool) -> Result<Self> {
        Self::fit_at(frames, Frame::common_shape(frames), Kernel::Bicubic, rank, center)
    }

    pub(crate) fn fit_at(
        frames: &[Frame],
        shape: Shape,
        kernel: Kernel,
        rank: usize,
        center: bool,
    ) -> Result<Self> {
        let mut images = Matrix::zeros(0, shape.values());
        for frame in frames {
            images.push_row(
                frame.conformed(shape, kernel).values().iter().map(|&value| f64::from(value)),
            );
        }
        Self::fit_rows(shape, images, rank, center)
    }

    /// Fits at most `rank` directions to `count × values` images.
    pub fn fit_rows(shape: Shape, mut images: Matrix, rank: usize, center: bool) -> Result<Self> {
        let count = images.rows();
        if count == 0 {
            return Err(Error::NoPictures);
        }
        shape.check(images.cols())?;
        check_finite(images.values())?;
        let floor = WEAKEST * norm(images.values());
        let mean = center.then(|| {
            let mut mean = vec![0.0; images.cols()];
            images.each_row().for_each(|image| add_scaled(&mut mean, 1.0 / count as f64, image));
            images.each_row_mut().for_each(|image| add_scaled(image, -1.0, &mean));
            mean
        });
        principal(shape, &images, rank, floor, Fit { count, mean, singular_values: Vec::new() })
    }

    /// The subspace of both sets together, without their images.
    ///
    /// It is exact if neither fit dropped a direction. Bare bases count each direction once.
    pub fn merge(&self, other: &Self, rank: usize) -> Result<Self> {
        if self.shape != other.shape {
            return Err(Error::invalid(
                "the second subspace",
                other.shape,
                format!("{}, like the first", self.shape),
            ));
        }
        let fit_of = |subspace: &Self| {
            let bare = || Fit {
                count: subspace.rank(),
                mean: None,
                singular_values: vec![1.0; subspace.rank()],
            };
            subspace.fit.clone().unwrap_or_else(bare)
        };
        let (a, b) = (fit_of(self), fit_of(other));
        let mut rows = Matrix::zeros(0, self.shape.values());
        for (subspace, fit) in [(self, &a), (other, &b)] {
            for (direction, weight) in subspace.basis.each_row().zip(&fit.singular_values) {
                rows.push_row(direction.iter().map(|value| value * weight));
            }
        }
        let count = a.count + b.count;
        let share = b.count as f64 / count as f64;
        let mean = match (a.mean, b.mean) {
            (None, None) => None,
            (Some(first), Some(second)) => {
                // The scatter between the two means is the only part that neither set holds.
                let weight = (a.count as f64 * share).sqrt();
                rows.push_row(first.iter().zip(&second).map(|(a, b)| weight * (a - b)));
                Some(first.iter().zip(&second).map(|(a, b)| a + share * (b - a)).collect())
            }
            _ => {
                return Err(Error::invalid(
                    "the number of centred subspaces",
                    1,
                    "both or neither",
                ));
            }
        };
        principal(
            self.shape,
            &rows,
            rank,
            WEAKEST * norm(rows.values()),
            Fit { count, mean, singular_values: Vec::new() },
        )
    }
}

fn principal(
    shape: Shape,
    rows: &Matrix,
    rank: usize,
    floor: f64,
    mut fit: Fit,
) -> Result<Subspace> {
    if !(1..=limits::RANK).contains(&rank) {
        return Err(Error::invalid("the rank", rank, format!("from 1 to {}", limits::RANK)));
    }
    let (energies, directions) = leading_directions(rows, rank, DIRECT_UP_TO)?;
    fit.singular_values = energies
        .iter()
        .take(rank)
        .map(|energy| energy.sqrt())
        .take_while(|&value| value > floor)
        .collect();
    if fit.singular_values.is_empty() {
        return Err(if floor > 0.0 { Degenerate::NoVariation } else { Degenerate::AllZero }.into());
    }
    let mut basis = orthonormal_rows(directions.truncated(fit.singular_values.len()), 0.0);
    basis.each_row_mut().for_each(|direction| scale(direction, canonical_sign(direction)));
    Ok(Subspace { shape, basis, fit: Some(fit) })
}

/// The squared singular values of `x`, and its first `rank` directions, not yet of unit length.
fn leading_directions(x: &Matrix, rank: usize, direct_up_to: usize) -> Result<(Vec<f64>, Matrix)> {
    let block = 2 * rank + 16;
    if x.rows().min(x.cols()) > direct_up_to.max(2 * block) {
        return iterate(x, rank, block);
    }
    if x.rows() > x.cols() {
        return eigen(&product(x.t(), x.view()));
    }
    let (energies, mixtures) = eigen(&gram(x))?;
    Ok((energies, product(mixtures.truncated(rank).view(), x.view())))
}

/// Subspace iteration on `Xᵀ X`, whose cost is linear in the number of images.
fn iterate(x: &Matrix, rank: usize, block: usize) -> Result<(Vec<f64>, Matrix)> {
    const ROUNDS: usize = 200;
    const ROWS_A_STEP: usize = 256;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut guess = Matrix::from_fn(block, x.cols(), |_, _| normal(&mut rng));
    let mut energies = Vec::new();
    for _ in 0..ROUNDS {
        let negligible = 1e-13 * norm(guess.row(0));
        let v = orthonormal_rows(guess, negligible);
        if v.rows() == 0 {
            return Err(Degenerate::NoVariation.into());
        }
        let parts = parallel::map("fitting", (0..x.rows()).step_by(ROWS_A_STEP), |first| {
            let x = x.view().subrows(first, ROWS_A_STEP.min(x.rows() - first));
            Ok(product(product(v.view(), x.transpose()).view(), x))
        })?;
        let mut image = Matrix::zeros(v.rows(), v.cols());
        parts.iter().for_each(|part| add_scaled(image.values_mut(), 1.0, part.values()));
        let (found, rotation) = eigen(&product(image.view(), v.t()))?;
        guess = product(rotation.view(), image.view());
        let settled = !energies.is_empty()
            && found
                .iter()
                .zip(&energies)
                .take(rank)
                .all(|(new, old): (&f64, &f64)| (new - old).abs() <= 1e-13 * found[0]);
        energies = found;
        if settled {
            break;
        }
    }
    Ok((energies, guess))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::svd;
    use crate::testing::random_matrix;
    use crate::{Size, principal_angles};

    const SHAPE: Shape = Shape { size: Size::new(9, 10), channels: 1 };

    fn widest_angle(a: &Subspace, b: &Subspace) -> f64 {
        principal_angles(a, b).unwrap().into_iter().fold(0.0, f64::max)
    }

    #[test]
    fn every_solver_agrees_with_the_svd() {
        for (count, direct_up_to) in [(20, 600), (200, 600), (300, 0)] {
            let noise = random_matrix(count, 90, 1);
            let x = Matrix::from_fn(count, 90, |i, j| noise[(i, j)] * 0.9f64.powi(j as i32));
            let expected = svd(&x).unwrap();
            let (energies, directions) = leading_directions(&x, 4, direct_up_to).unwrap();
            for (energy, value) in energies.iter().zip(&expected.values).take(4) {
                assert!((energy.sqrt() - value).abs() < 1e-9);
            }
            let span = |rows: Matrix| Subspace::from_basis(SHAPE, rows.truncated(4)).unwrap();
            assert!(widest_angle(&span(directions), &span(expected.right)) < 1e-6);
        }
    }

    #[test]
    fn merging_equals_fitting_all_images() {
        for center in [false, true] {
            let all = random_matrix(12, 90, 2);
            let rest = Matrix::from_fn(7, 90, |i, j| all[(i + 5, j)]);
            let fit =
                |images: Matrix, rank| Subspace::fit_rows(SHAPE, images, rank, center).unwrap();
            let merged = fit(all.clone().truncated(5), 5).merge(&fit(rest, 7), 6).unwrap();
            let direct = fit(all, 6);
            assert!(widest_angle(&merged, &direct) < 1e-10);
            let (merged, direct) = (merged.fit.unwrap(), direct.fit.unwrap());
            let numbers = |fit: Fit| [fit.singular_values, fit.mean.unwrap_or_default()].concat();
            assert!(
                numbers(merged).iter().zip(numbers(direct)).all(|(a, b)| (a - b).abs() < 1e-10)
            );
        }
    }

    #[test]
    fn equal_frames_have_one_direction_or_none() {
        let one = random_matrix(1, 90, 3);
        let equal = Matrix::from_fn(10, 90, |_, j| one[(0, j)]);
        assert_eq!(Subspace::fit_rows(SHAPE, equal.clone(), 6, false).unwrap().rank(), 1);
        for images in [equal, one] {
            assert!(matches!(
                Subspace::fit_rows(SHAPE, images, 6, true),
                Err(Error::Degenerate(Degenerate::NoVariation))
            ));
        }
    }

    #[test]
    fn nearly_equal_frames_give_an_orthonormal_basis() {
        let noise = random_matrix(9, 90, 4);
        let frames = Matrix::from_fn(8, 90, |i, j| noise[(8, j)] + 1e-4 * noise[(i, j)]);
        let products = gram(Subspace::fit_rows(SHAPE, frames, 6, false).unwrap().basis());
        assert_eq!(products.rows(), 6);
        assert!((0..36).all(|at| (products.values()[at] - f64::from(at % 7 == 0)).abs() < 1e-13));
    }
}
