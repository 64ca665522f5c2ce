//! Whole jobs on files: what `input` reads, brought to a gallery in bounded batches, and back out.

mod annotate;
mod ask;
mod batch;
mod draw;
mod export;
mod framing;
mod gather;
mod keepsake;
mod mot;
mod rows;
mod search;
mod sets;
mod shots;
mod staging;
mod tracks;

pub use annotate::Annotator;
pub use batch::Asked;
pub use export::{Exported, export};
pub use mot::MotRows;
pub use search::Searched;
