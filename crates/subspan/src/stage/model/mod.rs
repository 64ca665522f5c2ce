//! An identity's samples to the subspaces that frames are scored against.

mod backdrops;
pub(crate) mod brief;
mod cameras;
pub(crate) mod dial;
pub(crate) mod everyone;
pub(crate) mod index;
pub(crate) mod metric;
pub(crate) mod proportions;
pub(crate) mod rehearsal;
pub(crate) mod subject;
pub(crate) mod subspaces;
pub(crate) mod summary;
mod supply;
pub(crate) mod turns;
pub(crate) mod views;
