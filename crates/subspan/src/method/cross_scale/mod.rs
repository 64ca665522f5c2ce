//! Matching subspaces across scale, after O. Arandjelović, "Hallucinating optimal high-dimensional
//! subspaces".
//!
//! `B_X` spans the small images, `B_Y` the large ones, and `P` shrinks. With directions as columns:
//!
//! ```text
//! G = (P Pᵀ)^(−1/2)    W = G P has orthonormal rows, and P⁺P = WᵀW
//! Q = orth(G B_X)      A = W B_Y      C = Qᵀ A
//! ```
//!
//! | Method | Squared correlations are the eigenvalues of |
//! |---|---|
//! | `naive` | `CᵀC` |
//! | `hallucinate` | `I − AᵀA + CᵀC` |
//! | `msm` | `CᵀC`, with `Q = B_X` and `A = orth(P B_Y)` |
//!
//! This equals the paper's Figure 3 without the null space of `P`, which takes 6 GB at 192×144.
//! In the code directions are rows, so each matrix is the transpose of its namesake.

mod align;
mod batch;
mod canvas;
mod eigenvalue;
mod gallery;
mod operator;

pub use align::{Alignment, align};
pub use batch::{SimilarityMatrix, ToSubspace, similarity_matrix};
pub(super) use gallery::similarities;
pub(crate) use gallery::subspace_of;
pub use operator::Shrinking;
