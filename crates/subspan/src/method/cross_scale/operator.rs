//! Carries both sides of a comparison into the small space: `Q` for a query, `A` for a reference.

use std::borrow::Cow;

use crate::algebra::{
    Matrix, check_finite, gram, norm, orthonormal_rows, product, singular_values, svd,
};
use crate::cache::Cached;
use crate::error::{Degenerate, Error, Result};
use crate::method::Note;
use crate::options::Method;
use crate::projection::{Kernel, LinearMap};
use crate::shape::Shape;
use crate::subspace::{NEGLIGIBLE, Subspace};

/// How the small images came from large ones: the paper's `P`.
#[derive(Clone, Debug)]
pub enum Shrinking {
    /// A separable kernel.
    Kernel(Kernel),
    /// Any matrix of full row rank: `small pixels × large pixels`, applied to each channel, or
    /// `small values × large values`.
    Matrix(Matrix),
}

impl From<Kernel> for Shrinking {
    fn from(kernel: Kernel) -> Self {
        Self::Kernel(kernel)
    }
}

pub(super) struct Operator {
    pub method: Method,
    pub small: Shape,
    pub large: Shape,
    kernel: Kernel,
    g: LinearMap,
    /// `W`, or `P` for `msm`.
    pub w: LinearMap,
}

/// The most directions that each side may bring.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranks {
    pub query: usize,
    pub reference: usize,
    pub note: Option<Note>,
}

impl Operator {
    /// Works on what both sides have: the smaller size of each axis, and grey unless both have colour.
    pub fn new(
        method: Method,
        query: Shape,
        reference: Shape,
        shrinking: &Shrinking,
    ) -> Result<Self> {
        if !method.is_cross_scale() {
            return Err(Error::invalid(
                "the method",
                method,
                "hallucinate, naive or msm, which compare subspaces",
            ));
        }
        let channels = query.channels.min(reference.channels);
        let large = reference.size.with_channels(channels);
        let (small, kernel, p) = match shrinking {
            Shrinking::Kernel(kernel) => {
                let size = query.size.capped(large.size);
                (size.with_channels(channels), *kernel, LinearMap::resampling(*kernel, large, size))
            }
            Shrinking::Matrix(matrix) => {
                let small = query.size.with_channels(channels);
                (small, Kernel::Bicubic, dense(matrix, small, large)?)
            }
        };
        let g = LinearMap {
            rows: inverse_root_of_gram(&p.rows)?,
            cols: inverse_root_of_gram(&p.cols)?,
        };
        let w = if method == Method::Msm { p } else { g.after(&p) };
        Ok(Self { method, small, large, kernel, g, w })
    }

    /// Two subspaces whose ranks add up to more than the space always meet, and would score 1.
    pub fn ranks(&self, query: usize, reference: usize) -> Result<Ranks> {
        let values = self.small.values();
        if values < 2 {
            return Err(Degenerate::TooFewPixels(self.small.size).into());
        }
        if query + reference <= values {
            return Ok(Ranks { query, reference, note: None });
        }
        // Ranks that only just fit would still bring every score close to 1.
        let rank = (values / 4).max(1);
        Ok(Ranks {
            query: query.min(rank),
            reference: reference.min(rank),
            note: Some(Note::RanksCapped { rank, values }),
        })
    }

    /// `Q`, with orthonormal rows.
    pub fn query(&self, subspace: &Subspace, ranks: Ranks) -> Result<Matrix> {
        let b_x = self.basis(subspace, self.small, ranks.query)?;
        Ok(if self.method == Method::Msm {
            b_x.into_owned()
        } else {
            orthonormal_rows(self.g.apply(&b_x), 0.0)
        })
    }

    /// `B_Y`, on the canvas.
    pub fn reference_basis<'a>(
        &self,
        subspace: &'a Subspace,
        ranks: Ranks,
    ) -> Result<Cow<'a, Matrix>> {
        self.basis(subspace, self.large, ranks.reference)
    }

    /// `A`.
    pub fn reference(&self, b_y: &Matrix) -> Result<Matrix> {
        let a = self.w.apply(b_y);
        match self.method {
            Method::Msm => Ok(orthonormal_rows(
                a,
                NEGLIGIBLE * norm(self.w.rows.row(0)) * norm(self.w.cols.row(0)),
            )),
            Method::Hallucinate if singular_values(&gram(&a))?.iter().any(|&kept| kept < 1e-10) => {
                Err(Degenerate::ErasedDirection(self.small.size).into())
            }
            _ => Ok(a),
        }
    }

    fn basis<'a>(
        &self,
        subspace: &'a Subspace,
        shape: Shape,
        rank: usize,
    ) -> Result<Cow<'a, Matrix>> {
        if subspace.shape() == shape && subspace.rank() <= rank {
            return Ok(Cow::Borrowed(subspace.basis()));
        }
        Ok(Cow::Owned(subspace.truncated(rank).conformed(shape, self.kernel)?.basis().clone()))
    }
}

impl Cached for Operator {
    fn bytes(&self) -> usize {
        [&self.g.rows, &self.g.cols, &self.w.rows, &self.w.cols]
            .iter()
            .map(|matrix| size_of_val(matrix.values()))
            .sum()
    }
}

fn dense(matrix: &Matrix, small: Shape, large: Shape) -> Result<LinearMap> {
    check_finite(matrix.values())?;
    match (matrix.rows(), matrix.cols()) {
        (rows, cols) if rows > cols => Err(Degenerate::DependentRows.into()),
        sides if sides == (small.values(), large.values()) => Ok(LinearMap::dense(matrix, 1)),
        sides if sides == (small.size.pixels(), large.size.pixels()) => {
            Ok(LinearMap::dense(matrix, small.channels))
        }
        sides => Err(Error::invalid(
            "the projection matrix's shape",
            format!("{sides:?}"),
            format!("{:?}", (small.size.pixels(), large.size.pixels())),
        )),
    }
}

/// `(P Pᵀ)^(−1/2)`, from the SVD of `P` so that its condition number is not squared.
fn inverse_root_of_gram(p: &Matrix) -> Result<Matrix> {
    let found = svd(p)?;
    if found.values.iter().any(|&value| value <= 1e-9 * found.values[0]) {
        return Err(Degenerate::DependentRows.into());
    }
    let scaled = Matrix::from_fn(p.rows(), p.rows(), |i, j| found.left[(i, j)] / found.values[i]);
    Ok(product(found.left.t(), scaled.view()))
}
