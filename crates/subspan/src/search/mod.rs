//! Finding the best few among many.

mod bytes;
mod scan;
mod top;

pub(crate) use scan::{Cosines, Directions};
pub(crate) use top::{Scored, best};
