//! One pair of subspaces, in f64: all correlations, the reconstruction and the matched modes.
//!
//! `M` is the reference's basis projected on everything that the query may stand for: `Wᵀ Q C` for
//! `naive`, `B_Y − Wᵀ (A − Q C)` for `hallucinate`, and `Q C` for `msm`. Its SVD `B'_X Σ Uᵀ` holds the
//! reconstruction and the correlations, which stay exact near 0 where an eigenvalue's root would not.

use super::operator::{Operator, Shrinking};
use crate::algebra::{Matrix, add_scaled, canonical_sign, product, scale, svd};
use crate::error::Result;
use crate::method::Note;
use crate::options::Method;
use crate::shape::Shape;
use crate::subspace::{NEGLIGIBLE, Subspace};

/// How a small subspace matches a large one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Alignment {
    /// Canonical correlations, largest first; the first is the similarity. `hallucinate` has one for
    /// each direction of the reference, and the other methods as many as the lower rank.
    pub correlations: Vec<f64>,
    /// The shape of each mode: the reference's, or for `msm` the query's.
    pub shape: Shape,
    /// The query's modes, one orthonormal row for each correlation above 1e-6. Hallucinated modes
    /// lean towards whichever reference they are given: they explain a score, and are not evidence.
    pub reconstruction: Matrix,
    /// The reference's modes that they match, row for row.
    pub reference_modes: Matrix,
    /// Set if the ranks had to be capped.
    pub note: Option<Note>,
}

/// Matches `low`, from small images, with `high`, from large ones, by `hallucinate`, `naive` or `msm`.
pub fn align(
    low: &Subspace,
    high: &Subspace,
    method: Method,
    shrinking: &Shrinking,
) -> Result<Alignment> {
    let operator = Operator::new(method, low.shape(), high.shape(), shrinking)?;
    let ranks = operator.ranks(low.rank(), high.rank())?;
    let q = operator.query(low, ranks)?;
    let b_y = operator.reference_basis(high, ranks)?;
    let a = operator.reference(&b_y)?;
    if a.rows() == 0 {
        // Shrinking left nothing of the reference for `msm` to match.
        return Ok(Alignment {
            correlations: vec![0.0],
            shape: operator.small,
            reconstruction: a.clone(),
            reference_modes: a,
            note: ranks.note,
        });
    }
    let mut inside = product(product(a.view(), q.t()).view(), q.view());
    let (m, reference, shape, count) = match method {
        Method::Msm => (inside, &a, operator.small, a.rows().min(q.rows())),
        Method::Naive => {
            (operator.w.transposed().apply(&inside), &*b_y, operator.large, a.rows().min(q.rows()))
        }
        _ => {
            add_scaled(inside.values_mut(), -1.0, a.values());
            let mut m = operator.w.transposed().apply(&inside);
            add_scaled(m.values_mut(), 1.0, b_y.values());
            (m, &*b_y, operator.large, a.rows())
        }
    };
    let found = svd(&m)?;
    let correlations: Vec<f64> =
        found.values.iter().take(count).map(|value| value.min(1.0)).collect();
    let modes = correlations.iter().filter(|&&value| value > NEGLIGIBLE).count();
    let mut reconstruction = found.right.truncated(modes);
    let mut reference_modes = product(found.left.truncated(modes).view(), reference.view());
    for (mode, matched) in reconstruction.each_row_mut().zip(reference_modes.each_row_mut()) {
        let sign = canonical_sign(matched);
        scale(mode, sign);
        scale(matched, sign);
    }
    Ok(Alignment { correlations, shape, reconstruction, reference_modes, note: ranks.note })
}
