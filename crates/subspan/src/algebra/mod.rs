//! Dense algebra: a row-major matrix, faer's decompositions, and the SIMD kernels.

pub(crate) mod bytes;
mod dense;
pub(crate) mod lanes;
mod matrix;
pub(crate) mod narrow;
pub(crate) mod panels;
pub(crate) mod prefetch;
pub(crate) mod single;
pub(crate) mod soft;
mod transpose;

pub(crate) use dense::*;
pub use matrix::Matrix;
pub(crate) use transpose::transpose;
