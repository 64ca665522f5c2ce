//! A thin mark that is cut to its ink, drawn as a picture.
//!
//! Across one or two pixels there is no shape, only the accidents of where the pixels fell. So a
//! stroke is reduced to its proportions and to the gaps along it, and these are drawn as a light bar
//! on a dark ground. Samples are drawn in the same way before a stroke is compared with them.

use crate::algebra::median;
use crate::frame::{Frame, range};
use crate::projection::Kernel;
use crate::shape::Size;

/// The bar's length, as a share of the side. The rest shows its ends.
const LENGTH: f32 = 5.0 / 6.0;
/// Marks that are twice as long as thick, or more, get one width. Their thickness was rounded to
/// a pixel, which only the score for proportions allows for; drawn, it names a hyphen as an underscore.
const LEAST_WIDTH: f32 = LENGTH / 2.0;
/// A place whose brightness differs from the ink's by this share of white is a gap. A thin line's
/// pixels are only partly ink, so a gap rarely differs by more.
const GAP: f32 = 0.35;
/// The share of the bar that one pixel of a short mark can cover.
const FADING: f32 = 0.35;
const GROUND: f32 = 0.1;

/// `side × side` grey values.
pub(super) fn drawn(frame: &Frame, side: usize) -> Vec<f32> {
    let is_upright = frame.aspect() < 0.0;
    let length = (LENGTH * side as f32).round() as usize;
    let line = if is_upright { Size::new(length, 1) } else { Size::new(1, length) };
    let profile = frame.conformed(line.with_channels(1), Kernel::Area);
    let ink = median(profile.values().iter().copied()).unwrap_or(0.0);
    // A flat mark cannot show how bright white is, so here the scale has to be known.
    let white = frame.white().max(range(frame.values()).1);
    let likeness = |seen: &f32| (1.0 - (seen - ink).abs() / (GAP * white)).max(0.0);
    let mut inked: Vec<f32> = profile.values().iter().map(likeness).collect();
    // An end that fades is a pixel half covered, and no gap.
    for _ in 0..2 {
        let rise = inked
            .windows(2)
            .take((FADING * length as f32) as usize)
            .take_while(|pair| pair[0] <= pair[1])
            .count();
        let full = inked[rise];
        inked[..rise].fill(full);
        inked.reverse();
    }
    let half_width = (LENGTH * (-frame.aspect().abs()).exp()).max(LEAST_WIDTH) * side as f32 / 2.0;
    let value = |at: usize| {
        let (along, across) =
            if is_upright { (at / side, at % side) } else { (at % side, at / side) };
        let cover =
            (half_width + 0.5 - (across as f32 + 0.5 - side as f32 / 2.0).abs()).clamp(0.0, 1.0);
        let inked = along.checked_sub((side - length) / 2).and_then(|along| inked.get(along));
        GROUND + cover * inked.unwrap_or(&0.0)
    };
    (0..side * side).map(value).collect()
}
