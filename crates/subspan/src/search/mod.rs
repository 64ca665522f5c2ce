//! Finding the best few among many.

mod top;

pub(crate) use top::{Scored, best};
