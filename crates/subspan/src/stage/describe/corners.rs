//! The four corners where a badge may sit.
//!
//! A badge can be of any colour and bear any mark, which is more than a subspace can span. So a frame
//! is also tried with each corner wiped to its backdrop, and a model has views that are wiped alike.

use super::form::Form;
use crate::algebra::median;

pub(crate) const CORNERS: usize = 4;
/// The radius of the wiped disc, as a share of the side. It holds a badge of a quarter of the picture.
const WIPED: f32 = 0.3;

/// A pixel's centre, measured from one of the corners.
pub(crate) fn from_corner(at: usize, side: usize, corner: usize) -> [f32; 2] {
    let centre = [(at % side) as f32 + 0.5, (at / side) as f32 + 0.5];
    (0..corner).fold(centre, |[x, y], _| [y, side as f32 - x])
}

/// The share of a pixel that lies in a corner's wiped part: a disc, and what is between it and the corner.
pub(crate) fn wiped_share(at: usize, side: usize, corner: usize) -> f32 {
    let radius = WIPED * side as f32;
    let [x, y] = from_corner(at, side, corner).map(|length| (length - radius).max(0.0));
    (radius - x.hypot(y) + 0.5).clamp(0.0, 1.0)
}

/// `picture`, which is in `form`, with a corner in the usual colour of the rest of its border.
pub(crate) fn wiped(picture: &[f32], form: Form, corner: usize) -> Vec<f32> {
    let Form { side, channels, .. } = form;
    let shares: Vec<f32> = (0..side * side).map(|at| wiped_share(at, side, corner)).collect();
    let is_border =
        |at: usize| [at % side, at / side].iter().any(|&index| index == 0 || index == side - 1);
    let border = || (0..side * side).filter(|&at| is_border(at) && shares[at] == 0.0);
    let backdrop: Vec<f32> = (0..channels)
        .filter_map(|c| median(border().map(|at| picture[at * channels + c])))
        .collect();
    let blend = |(at, value): (usize, &f32)| {
        value + (backdrop[at % channels] - value) * shares[at / channels]
    };
    picture.iter().enumerate().map(blend).collect()
}
