//! Finds the pictures in a set that would only harm it: blank ones, failed exposures, and strays.

use std::cell::LazyCell;

use crate::algebra::{dot, mean, median, norm, scale};
use crate::frame::Frame;
use crate::projection::Kernel;
use crate::sample::Sample;
use crate::shape::Size;

/// With fewer pictures than this there is no telling what is usual.
const FEWEST_TO_JUDGE: usize = 4;
/// A harsh side light leaves a fifth of the usual brightness; a flash that failed leaves a fortieth.
const NEAR_BLACK: f32 = 1.0 / 25.0;
/// A picture of another size stays if it correlates this well with any picture of the usual size.
const RESEMBLANCE: f64 = 0.5;
const COMPARED_WITH: usize = 64;

/// Why a picture would only harm its identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LeftOut {
    Blank,
    NearBlack,
    OutOfPlace,
}

/// What screening needs to know of a picture.
#[derive(Clone, Copy)]
pub(crate) struct Look {
    /// Whether it is held against the others, or only checked for being blank. Arrays are not:
    /// their scales may differ.
    pub is_compared: bool,
    native: Size,
    bits: usize,
    brightness: f32,
    is_flat: bool,
    is_stroke: bool,
    is_tile: bool,
    is_grey: bool,
}

impl Look {
    pub fn of(frame: &Frame, is_compared: bool) -> Self {
        let sampled = frame.values().iter().step_by(1 + frame.values().len() / 500 * 6);
        Self {
            is_compared,
            native: frame.native_size(),
            bits: frame.sensor.bits,
            brightness: mean(sampled.map(|value| f64::from(value.abs()))) as f32,
            is_flat: frame.is_flat(),
            is_stroke: frame.is_stroke(),
            is_tile: frame.is_tile(),
            is_grey: frame.shape().channels == 1,
        }
    }

    /// Whether it is one flat colour other than grey, which no failed exposure is.
    pub fn is_coloured_tile(&self) -> bool {
        self.is_tile && !self.is_grey
    }
}

/// For each picture, why it should be left out, if it should. `frame` fetches one by its place.
///
/// A set of flat pictures alone is a tile. A black, white or grey one needs `keeps_grey_tiles`.
pub(crate) fn screen(
    looks: &[Look],
    keeps_grey_tiles: bool,
    frame: impl Fn(usize) -> Frame,
) -> Vec<Option<LeftOut>> {
    if looks.iter().all(|look| look.is_coloured_tile() || look.is_tile && keeps_grey_tiles) {
        return vec![None; looks.len()];
    }
    let compared =
        || looks.iter().enumerate().filter(|(_, look)| look.is_compared && !look.is_flat);
    let usual_brightness = [8, 16].map(|bits| {
        let alike = || compared().filter(move |(_, look)| look.bits == bits);
        let usual = median(alike().map(|(_, look)| look.brightness));
        (bits, usual.filter(|_| alike().count() >= FEWEST_TO_JUDGE).unwrap_or(0.0))
    });
    let usual_size = Size::typical(compared().map(|(_, look)| look.native));
    let usual = || compared().filter(|(_, look)| look.native == usual_size);
    let is_uniform =
        usual().count() >= FEWEST_TO_JUDGE && 4 * usual().count() >= 3 * compared().count();
    let usual_thumbnails = LazyCell::new(|| {
        usual().take(COMPARED_WITH).map(|(place, _)| thumbnail(&frame(place))).collect::<Vec<_>>()
    });
    // A solid bar is what some glyphs look like; among ordinary pictures it is a blank one.
    let are_strokes = looks.iter().all(|look| look.is_stroke || look.is_flat);
    let verdict = |(place, look): (usize, &Look)| {
        let is_dark = |&(bits, usual): &(usize, f32)| {
            bits == look.bits && look.brightness < NEAR_BLACK * usual
        };
        let is_stray = || {
            let own = thumbnail(&frame(place));
            usual_thumbnails.iter().all(|other| dot(&own, other) < RESEMBLANCE)
        };
        match look {
            _ if look.is_stroke && are_strokes => None,
            _ if look.is_flat => Some(LeftOut::Blank),
            _ if !look.is_compared => None,
            _ if usual_brightness.iter().any(is_dark) => Some(LeftOut::NearBlack),
            _ if is_uniform && differs_clearly(look.native, usual_size) && is_stray() => {
                Some(LeftOut::OutOfPlace)
            }
            _ => None,
        }
    };
    looks.iter().enumerate().map(verdict).collect()
}

/// The samples that are not left out.
pub(crate) fn screened(read: Vec<(Look, Sample)>) -> Vec<Sample> {
    let looks: Vec<Look> = read.iter().map(|(look, _)| *look).collect();
    let verdicts = screen(&looks, false, |place| read[place].1.frame());
    let kept = read.into_iter().zip(verdicts).filter(|(_, left_out)| left_out.is_none());
    kept.map(|((_, sample), _)| sample).collect()
}

fn differs_clearly(a: Size, b: Size) -> bool {
    let ratio = |a: usize, b: usize| a.max(b) as f64 / a.min(b) as f64;
    ratio(a.height, b.height).max(ratio(a.width, b.width)) > 1.5
}

/// A centred thumbnail of unit length, so that dot products are correlations.
fn thumbnail(frame: &Frame) -> Vec<f64> {
    let thumbnail = frame.conformed(Size::new(16, 16).with_channels(1), Kernel::Area);
    let level = mean(thumbnail.values().iter().map(|&value| value.into()));
    let mut centred: Vec<f64> =
        thumbnail.values().iter().map(|&value| f64::from(value) - level).collect();
    let length = norm(&centred).max(f64::MIN_POSITIVE);
    scale(&mut centred, 1.0 / length);
    centred
}
