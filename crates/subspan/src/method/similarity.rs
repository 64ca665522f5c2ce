//! What each of the papers' methods has to provide.

use super::Note;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::options::Options;
use crate::query::Query;
use crate::shape::Shape;

/// Compares some queries of one kind with every identity.
pub(super) type Similarity =
    fn(Catalog<'_>, QueryKind, &[&Query], &Options) -> Result<Similarities>;

/// Queries of one kind share their prepared identities and their calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct QueryKind {
    pub shape: Shape,
    /// Frames, or the directions of a basis.
    pub count: usize,
    pub is_basis: bool,
}

/// For each query, its similarity to every identity: at most 1.
pub(super) struct Similarities {
    pub rows: Vec<Result<Vec<f64>>>,
    pub note: Option<Note>,
}
