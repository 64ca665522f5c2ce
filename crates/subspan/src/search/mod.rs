//! Finding the best few among many.

mod scan;
mod top;

pub(crate) use scan::{Cosines, Directions, PART};
pub(crate) use top::{Scored, best};
