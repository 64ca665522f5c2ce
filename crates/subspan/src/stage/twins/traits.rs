//! What tells two twins apart, and which of them a frame is nearer to in that.
//!
//! Each trait gives the frame's distance from both, in deviations. The odds are those of Student's t,
//! whose heavy tails give little to a frame that is far from both, or half way between them.

use super::mark::{self, Shown};
use super::portrait::{Portrait, SIDE, shrunk};
use crate::frame::luma;
use crate::stage::describe::cues::window;

const DEGREES_OF_FREEDOM: f32 = 4.0;
/// Added to a brightness, as a share of white, so that the noise in black is no large factor.
pub(super) const DARK: f32 = 0.03;
/// How far a frame is off: in the logs of its brightness and proportions, and in its colour over its brightness.
const EXPOSURE: f32 = 0.06;
const STRETCH: f32 = 0.05;
const TINT: f32 = 0.03;
/// Twins that are so many deviations apart in a trait can be told by it.
const TELLING: f32 = 3.5;
/// Colours are compared at this side at most, as JPEG and video keep them coarsely.
const COLOUR_SIDE: usize = 8;

/// A frame, cut to the thing.
pub(super) struct Seen {
    pub side: usize,
    /// RGB, where white is 1.
    pub values: Vec<f32>,
    /// The log of its box's width over its height, and the variance that rounding to pixels adds.
    pub aspect: [f32; 2],
    /// Whether its source could show colour, and whether it has any.
    pub can_show_colour: bool,
    pub is_grey: bool,
    /// A stroke has no detail, and its brightness is mostly where its pixels happened to fall.
    pub is_stroke: bool,
}

/// How far two twins are from each other in a trait, and a frame from each of them.
#[derive(Clone, Copy, Default)]
pub(super) struct Distances {
    pub apart: f32,
    pub from: [f32; 2],
}

impl Distances {
    /// On a line.
    pub fn along(twins: [f32; 2], seen: f32, deviation: f32) -> Self {
        Self {
            apart: (twins[0] - twins[1]).abs() / deviation,
            from: twins.map(|own| (seen - own).abs() / deviation),
        }
    }

    pub fn log_odds(self) -> f32 {
        let [first, second] = self.from.map(|from| (from * from / DEGREES_OF_FREEDOM).ln_1p());
        DEGREES_OF_FREEDOM / 2.0 * (second - first)
    }
}

/// A picture over its brightness.
pub(super) struct Levelled {
    pub values: Vec<f32>,
    brightness: f32,
}

impl Levelled {
    /// Each pixel counts by its weight.
    fn new(mut values: Vec<f32>, weights: &[f32]) -> Self {
        let brightness = luma(weighed_mean(&values, weights)).max(0.0) + DARK;
        let level = (brightness - DARK).max(DARK);
        values.iter_mut().for_each(|value| *value /= level);
        Self { values, brightness }
    }
}

/// What a second look at a frame has found.
pub(super) struct Findings {
    /// That it is the first twin and not the second, by all but a mark.
    pub log_odds: f32,
    /// `None` if they have the same shape.
    pub mark: Option<Shown>,
}

/// `scatter` is how the twins' own samples vary in the logs of brightness and proportions.
pub(super) fn look(seen: &Seen, twins: &[Portrait; 2], scatter: [f32; 2]) -> Findings {
    let opacity: Vec<f32> =
        twins[0].opacity().iter().zip(twins[1].opacity()).map(|(a, b)| a.max(b)).collect();
    let coarse_opacity = shrunk(&opacity, seen.side);
    let backdrop: Vec<f32> =
        coarse_opacity.iter().map(|own| (1.0 - own).max(0.0).powi(4)).collect();
    let backdrop = weighed_mean(&seen.values, &backdrop);
    let weights = |opacity: &[f32], side| -> Vec<f32> {
        opacity
            .iter()
            .zip(window(side))
            .map(|(own, weight)| own.max(0.0).powi(4) * weight)
            .collect()
    };
    let (fine_weights, weights) = (weights(&opacity, SIDE), weights(&coarse_opacity, seen.side));
    let laid = twins.each_ref().map(|twin| twin.laid_on(backdrop));
    let coarse = laid.each_ref().map(|laid| Levelled::new(shrunk(laid, seen.side), &weights));
    let fine = laid.map(|laid| Levelled::new(laid, &fine_weights));
    let frame = Levelled::new(seen.values.clone(), &weights);

    let stretch = (STRETCH.powi(2) + scatter[1]).sqrt();
    let aspects = twins.each_ref().map(|twin| twin.aspect);
    let proportions =
        Distances::along(aspects, seen.aspect[0], stretch.hypot(seen.aspect[1].sqrt()));
    let bare = twins
        .each_ref()
        .map(|twin| Levelled::new(shrunk(&twin.laid_on([0.0; 3]), seen.side), &weights));
    let colour = colour(&frame, [&coarse, &bare], &weights, seen.side);
    let mark = mark::difference(&fine, &opacity);
    let mut odds = proportions.log_odds();
    // A night camera saves grey as colour too, so grey is evidence only for a twin that is itself grey.
    if seen.can_show_colour && (!seen.is_grey || twins[0].is_grey != twins[1].is_grey) {
        odds += colour.log_odds();
    }
    let mark = mark.map(|mark| {
        if seen.is_stroke {
            Shown::NOTHING
        } else {
            mark::shown(&frame, &coarse, &mark, &coarse_opacity)
        }
    });
    // Exposure matters only where nothing else could.
    let is_told = mark.is_some()
        || colour.apart >= TELLING
        || (aspects[0] - aspects[1]).abs() >= TELLING * stretch;
    if !is_told && !seen.is_stroke {
        let levels = coarse.each_ref().map(|twin| twin.brightness.ln());
        let deviation = (EXPOSURE.powi(2) + scatter[0]).sqrt();
        odds += Distances::along(levels, frame.brightness.ln(), deviation).log_odds();
    }
    Findings { log_odds: odds, mark }
}

/// Measured where the twins' own colours differ, as they do on a `bare` black backdrop.
fn colour(
    frame: &Levelled,
    [twins, bare]: [&[Levelled; 2]; 2],
    weights: &[f32],
    side: usize,
) -> Distances {
    let pool = super::pooling(side, side.min(COLOUR_SIDE));
    let [frame, first, second, bare_first, bare_second] =
        [frame, &twins[0], &twins[1], &bare[0], &bare[1]].map(|picture| {
            let pooled = pool.apply(&picture.values, 3);
            pooled.as_chunks().0.iter().map(|&pixel| chroma(pixel)).collect::<Vec<_>>()
        });
    let squared = |a: &[f32; 2], b: &[f32; 2]| (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2);
    let weights: Vec<f32> = (bare_first.iter().zip(&bare_second).zip(pool.apply(weights, 1)))
        .map(|((a, b), weight)| weight.max(0.0) * squared(a, b))
        .collect();
    let mean = |value: &dyn Fn(usize) -> f32| {
        let sum: f32 = weights.iter().enumerate().map(|(at, weight)| weight * value(at)).sum();
        (sum / (weights.iter().sum::<f32>() + 1e-20)).sqrt()
    };
    // A change of tone curve moves strong colours further.
    let deviation = TINT * (1.0 + mean(&|at| squared(&frame[at], &[0.0; 2])));
    let distance = |a: &[[f32; 2]], b: &[[f32; 2]]| mean(&|at| squared(&a[at], &b[at])) / deviation;
    Distances {
        apart: distance(&bare_first, &bare_second),
        from: [distance(&frame, &first), distance(&frame, &second)],
    }
}

/// Red against green, and yellow against blue.
pub(super) fn chroma([r, g, b]: [f32; 3]) -> [f32; 2] {
    [(r - g) / 2.0, (r + g) / 4.0 - b / 2.0]
}

pub(super) fn weighed_mean(values: &[f32], weights: &[f32]) -> [f32; 3] {
    let sum = weights.iter().sum::<f32>() + 1e-20;
    let pixels = values.as_chunks::<3>().0;
    [0, 1, 2].map(|c| {
        pixels.iter().zip(weights).map(|(pixel, weight)| pixel[c] * weight).sum::<f32>() / sum
    })
}
