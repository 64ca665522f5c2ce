//! Cue vectors to a score for each frame and identity. It knows nothing of pixels.

pub(crate) mod first_pass;
pub(crate) mod plan;
pub(crate) mod probe;
pub(crate) mod scorer;
pub(crate) mod shortlist;
pub(crate) mod sketch;
