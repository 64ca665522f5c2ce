//! The largest inputs that are accepted. Anything past them is refused before it is decoded.

use crate::error::{Error, Result};

/// Pixels in one picture; a 200-megapixel photograph fits.
pub const PIXELS: usize = 250_000_000;
/// Pixels along one side of a picture.
pub const SIDE: usize = 65_535;
/// Bytes of one image file, table or basis, and of one picture once decoded.
pub const BYTES: usize = 1 << 30;
/// Frames in one video, animation, query or identity; nine hours of video fit.
pub const FRAMES: usize = 1_000_000;
/// The number of a frame that is watched live: four years at 30 frames a second.
pub const LIVE_FRAMES: u64 = 4_000_000_000;
/// Bytes in one line of boxes that is read live.
pub const LINE: usize = 1 << 20;
/// Pixels in all frames of one animation or multi-page file.
pub const ANIMATION_PIXELS: u64 = 10_000_000_000;
/// Pixels in a box, over those in its picture. A larger box is in other units.
pub const BOX_OVER_PICTURE: usize = 4;
/// Characters in a label.
pub const LABEL: usize = 1_000;
/// Levels of folders below one that is given.
pub const FOLDER_DEPTH: usize = 32;
/// A gallery's `detail`: the most pixels that a sample keeps along an axis.
pub const DETAIL: usize = 1_024;
/// Directions in one subspace.
pub const RANK: usize = 1_024;
/// Wrong finds that a picture may be allowed.
pub const FALSE_FINDS: f64 = 1_000.0;
/// Bytes of derived data that one open gallery keeps in memory.
pub const CACHE_BYTES: usize = 1 << 30;

pub(crate) fn check(what: &'static str, value: usize, limit: usize) -> Result<()> {
    check_wide(what, value as u64, limit as u64)
}

/// For counts that need not fit in memory, nor in a 32-bit `usize`.
pub(crate) fn check_wide(what: &'static str, value: u64, limit: u64) -> Result<()> {
    if value > limit {
        return Err(Error::PastLimit { what, value, limit });
    }
    Ok(())
}
