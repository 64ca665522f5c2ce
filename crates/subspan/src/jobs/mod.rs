//! Whole jobs on files: what `input` reads, brought to a gallery in bounded batches, and back out.

mod ask;
mod batch;
mod export;
mod framing;
mod gather;
mod keepsake;
mod rows;
mod sets;
mod shots;
mod staging;
mod tracks;

pub use batch::Asked;
pub use export::{Exported, export};
