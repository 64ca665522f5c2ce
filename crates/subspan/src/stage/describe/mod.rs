//! Pixels to cue vectors, for views and frames alike. It knows nothing of galleries.

pub(crate) mod corners;
pub(crate) mod cues;
pub(crate) mod form;
pub(crate) mod half_turn;
#[cfg(test)]
mod plain;
pub(crate) mod sharpness;
pub(crate) mod stack;
mod stroke;
pub(crate) mod tint;
