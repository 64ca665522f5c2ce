//! Whole jobs on files: what `input` reads, brought to a gallery in bounded batches, and back out.

mod annotate;
mod ask;
mod batch;
mod draw;
mod export;
mod footage;
mod framing;
mod gather;
mod keepsake;
mod mot;
mod rows;
mod search;
mod sets;
mod shots;
mod splitting;
mod staging;
mod tracks;
mod unknown;
mod watch;

pub use annotate::Annotator;
pub use batch::Asked;
pub use export::{Exported, export};
pub use mot::MotRows;
pub use search::Searched;
pub use unknown::UnknownFolder;
pub use watch::WatchOutputs;
