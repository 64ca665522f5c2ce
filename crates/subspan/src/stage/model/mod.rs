//! An identity's samples to the subspaces that frames are scored against.

pub(crate) mod index;
pub(crate) mod metric;
pub(crate) mod subspaces;
pub(crate) mod summary;
pub(crate) mod views;
