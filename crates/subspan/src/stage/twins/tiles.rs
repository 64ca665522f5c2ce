//! Plain tiles. They have no shape for the cues to describe, so they are ranked by their colour alone.

use super::traits::{DARK, chroma, weighed_mean};
use crate::cache::Cached;
use crate::catalog::Catalog;
use crate::error::Result;
use crate::frame::{Frame, luma, recoloured};
use crate::parallel;
use crate::search::{Scored, best};

/// A frame is plain if its values are within this many of 255 levels of their mean, as noise leaves them.
const NOISE: f32 = 6.0;
/// How far a tile's frame is off: in its colour over its brightness, and in the log of its brightness.
const TINT: f32 = 0.03;
const EXPOSURE: f32 = 0.2;
/// A frame that is more deviations than this from every tile is of none.
const REACH: f32 = 3.0;

/// The colour of each identity that is a tile, where white is 1.
struct Tiles(Vec<(usize, [f32; 3])>);

impl Cached for Tiles {
    fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// The gallery's tiles, nearest first, if a frame is plain and one of them is near. A score is how far
/// within reach a tile is, from 1 for the very same colour down.
pub(crate) fn rank(
    catalog: Catalog<'_>,
    frame: &Frame,
    without: Option<usize>,
) -> Result<Option<Vec<Scored>>> {
    if !is_plain(frame) {
        return Ok(None);
    }
    let tiles = catalog.cache.get_or_build(catalog.on_gallery(), (), || {
        let tiles = parallel::map("preparing", 0..catalog.len(), |identity| {
            let frame = catalog.identity(identity, 1)?.samples()[0].frame();
            Ok(frame.is_tile().then(|| (identity, colour(&frame))))
        })?;
        Ok(Tiles(tiles.into_iter().flatten().collect()))
    })?;
    let seen = colour(frame);
    let scores = tiles
        .0
        .iter()
        .filter(|(identity, _)| Some(*identity) != without)
        .map(|(identity, own)| (*identity, f64::from(1.0 - distance(seen, *own) / REACH)));
    let ranked = best(scores, tiles.0.len());
    Ok(ranked.first().is_some_and(|nearest| nearest.score > 0.0).then_some(ranked))
}

fn is_plain(frame: &Frame) -> bool {
    // A deep picture may show a thing in a tiny part of its range.
    if frame.is_deep() {
        return frame.is_flat();
    }
    let channels = frame.shape().channels;
    let first = &frame.values()[..channels];
    // Nearly every frame fails this within its first rows.
    frame
        .values()
        .iter()
        .zip(first.iter().cycle())
        .all(|(value, first)| (value - first).abs() <= 8.0 * NOISE)
        && {
            let mean = colour(frame).map(|value| 255.0 * value);
            let squares = frame
                .values()
                .iter()
                .zip(mean[..channels].iter().cycle())
                .map(|(value, mean)| (value - mean).powi(2));
            squares.sum::<f32>() <= NOISE * NOISE * frame.values().len() as f32
        }
}

fn colour(frame: &Frame) -> [f32; 3] {
    let values = recoloured(frame.values().to_vec(), frame.shape().channels, 3);
    weighed_mean(&values, &vec![1.0; frame.size().pixels()]).map(|value| value / frame.white())
}

/// In deviations.
fn distance(seen: [f32; 3], tile: [f32; 3]) -> f32 {
    let [(a, first), (b, second)] = [seen, tile].map(|colour| {
        let most = colour.into_iter().fold(0.0, f32::max) + 3.0 * DARK;
        (chroma(colour).map(|value| value / most), (luma(colour).max(0.0) + DARK).ln())
    });
    ((a[0] - b[0]).hypot(a[1] - b[1]) / TINT).hypot((first - second) / EXPOSURE)
}
