//! A set of images as the span of its leading principal directions.

mod angles;
mod fit;

pub use angles::principal_angles;

use crate::algebra::{Matrix, check_finite, norm, orthonormal_rows, scale};
use crate::error::{Degenerate, Error, Result};
use crate::frame::LUMA;
use crate::limits;
use crate::projection::{Kernel, LinearMap};
use crate::shape::Shape;

/// A unit vector with less than this outside a span lies in it. It is above the rounding of f32 files.
pub(crate) const NEGLIGIBLE: f64 = 1e-6;

/// Orthonormal directions in the space of images of one shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Subspace {
    shape: Shape,
    basis: Matrix,
    fit: Option<Fit>,
}

/// What a fitted subspace remembers of its images; enough to merge it with another.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// How many images were fitted.
    pub count: usize,
    /// Their mean, if it was subtracted.
    pub mean: Option<Vec<f64>>,
    /// One for each direction, largest first.
    pub singular_values: Vec<f64>,
}

impl Subspace {
    /// The span of `rank × values` directions, orthonormalised in order. Dependent ones are dropped.
    pub fn from_basis(shape: Shape, mut directions: Matrix) -> Result<Self> {
        shape.check(directions.cols())?;
        limits::check("the rank", directions.rows(), limits::RANK)?;
        for direction in directions.each_row_mut() {
            let length = norm(direction);
            if !(1e-100..1e100).contains(&length) {
                check_finite(direction)?;
                let peak =
                    direction.iter().fold(f64::MIN_POSITIVE, |peak, value| peak.max(value.abs()));
                scale(direction, 1.0 / peak);
            } else if (length - 1.0).abs() > 0.1 {
                scale(direction, 1.0 / length);
            }
        }
        Self::spanning(shape, directions)
    }

    /// Restores a fitted subspace from its parts, such as those of one that was saved.
    pub fn with_fit(mut self, fit: Fit) -> Result<Self> {
        if fit.singular_values.len() != self.rank() || fit.count == 0 {
            return Err(Error::invalid(
                "the number of singular values",
                fit.singular_values.len(),
                format!("the rank, {}, from at least one image", self.rank()),
            ));
        }
        check_finite(&fit.singular_values)?;
        if let Some(mean) = &fit.mean {
            self.shape.check(mean.len())?;
            check_finite(mean)?;
        }
        self.fit = Some(fit);
        Ok(self)
    }

    /// Wraps rows that are known to be orthonormal.
    pub(crate) fn from_orthonormal(shape: Shape, basis: Matrix) -> Self {
        Self { shape, basis, fit: None }
    }

    fn spanning(shape: Shape, directions: Matrix) -> Result<Self> {
        match orthonormal_rows(directions, NEGLIGIBLE) {
            basis if basis.rows() == 0 => Err(Degenerate::AllZero.into()),
            basis => Ok(Self::from_orthonormal(shape, basis)),
        }
    }

    /// The shape of each direction, seen as an image.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of directions.
    pub fn rank(&self) -> usize {
        self.basis.rows()
    }

    /// `rank × values`, with orthonormal rows.
    pub fn basis(&self) -> &Matrix {
        &self.basis
    }

    /// What is known of the images; `None` for a basis that was given directly.
    pub fn fitted(&self) -> Option<&Fit> {
        self.fit.as_ref()
    }

    /// The span of the first `rank` directions.
    pub fn truncated(&self, rank: usize) -> Self {
        Self::from_orthonormal(self.shape, self.basis.clone().truncated(rank.max(1)))
    }

    /// The span of the directions once they are shrunk to `shape`, which may also be grey.
    pub(crate) fn conformed(&self, shape: Shape, kernel: Kernel) -> Result<Self> {
        if shape == self.shape {
            return Ok(self.clone());
        }
        let mut rows = LinearMap::resampling(kernel, self.shape, shape.size).apply(&self.basis);
        if shape.channels < self.shape.channels {
            rows = Matrix::from_fn(rows.rows(), shape.values(), |i, j| {
                (0..3).map(|c| f64::from(LUMA[c]) * rows[(i, 3 * j + c)]).sum()
            });
        }
        Self::spanning(shape, rows)
    }
}
