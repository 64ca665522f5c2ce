//! Dense algebra: a row-major matrix, faer's decompositions, and the SIMD kernels.

mod dense;
pub(crate) mod lanes;
mod matrix;
pub(crate) mod narrow;
pub(crate) mod panels;
pub(crate) mod single;

pub(crate) use dense::*;
pub use matrix::Matrix;
