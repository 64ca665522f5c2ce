//! What may lie behind a thing, and in front of it.

use std::sync::OnceLock;

use super::cameras::BANKS;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{normal, spread_evenly};
use crate::frame::recoloured;
use crate::projection::{Kernel, Projection};
use crate::shape::Size;
use crate::stage::describe::corners::{CORNERS, from_corner, wiped_share};
use crate::stage::describe::form::{Form, LADDER};
use crate::stage::describe::stack::Stack;

/// Behind plain views, as a share of white.
pub(super) const PLAIN_GREY: f32 = 0.5;
/// Backdrops in the log of white: their usual brightness, and the deviations of their brightness, of
/// each channel's tint and of their blotches. They run from a dark theme to a white page.
const USUAL: f64 = -0.8;
const BRIGHTNESS: f64 = 0.8;
const TINT: f64 = 0.15;
const BLOTCHES: f64 = 0.4;
/// Badges are vivid.
const COVER_TINT: f64 = 0.6;
const BLOTCHES_A_SIDE: usize = 4;

/// One backdrop and one cover in each lane.
pub(super) struct Backdrops {
    /// White is 1.
    pub ground: Stack,
    /// Something in front: a badge on a corner, or a caption or a neighbour along a side.
    cover: Stack,
    /// The share of each pixel that it hides.
    hidden: Vec<Lanes>,
    /// The share of each pixel that is left when a corner is wiped.
    pub unwiped: Vec<Lanes>,
}

impl Backdrops {
    pub fn of(form: Form, bank: usize) -> &'static Self {
        static ALL: [[[OnceLock<Backdrops>; BANKS]; 2]; LADDER.len()] =
            [const { [const { [const { OnceLock::new() }; BANKS] }; 2] }; LADDER.len()];
        ALL[form.rung()][usize::from(form.channels > 1)][bank].get_or_init(|| {
            let mut rng = fastrand::Rng::with_seed(bank as u64);
            let mut stack = |tint: f64, blotches: f64| {
                let pictures: Vec<Vec<f32>> =
                    (0..LANES).map(|_| mottled(form, tint, blotches, &mut rng)).collect();
                Stack::of(form, pictures.iter().map(Vec::as_slice))
            };
            let unwiped = |at: usize| {
                Lanes(std::array::from_fn(|lane| 1.0 - wiped_share(at, form.side, lane % CORNERS)))
            };
            let hidden = |at: usize| Lanes(std::array::from_fn(|lane| hidden(lane, at, form.side)));
            Self {
                ground: stack(TINT, BLOTCHES),
                cover: stack(COVER_TINT, BLOTCHES),
                hidden: (0..form.side * form.side).map(hidden).collect(),
                unwiped: (0..form.side * form.side).map(unwiped).collect(),
            }
        })
    }

    /// Things on these backdrops, with a mean of 1. Only the share `shown` of each pixel can hold any of them.
    pub fn behind(&self, light: &Stack, opacity: &Stack, shown: &[Lanes]) -> Stack {
        let mut laid = light.clone();
        lay(&mut laid, opacity, |at| shown[at], |at| self.ground.values[at]);
        laid.levelled()
    }

    /// Pictures whose mean is 1, each with a part hidden.
    pub fn covered(&self, pictures: &Stack) -> Stack {
        let mut covered = pictures.clone();
        let channels = covered.form.channels;
        vectorised(
            #[inline(always)]
            || {
                let pixels = covered
                    .values
                    .chunks_exact_mut(channels)
                    .zip(self.cover.values.chunks_exact(channels));
                for ((pixel, cover), &hidden) in pixels.zip(&self.hidden) {
                    for (value, &cover) in pixel.iter_mut().zip(cover) {
                        *value += (cover / PLAIN_GREY - *value) * hidden;
                    }
                }
            },
        );
        covered
    }
}

/// Lays things, given as their own `light` and `opacity`, on a `ground` for each value. Only the
/// share `inside` of each pixel can hold any of them.
pub(super) fn lay(
    light: &mut Stack,
    opacity: &Stack,
    inside: impl Fn(usize) -> Lanes,
    ground: impl Fn(usize) -> Lanes,
) {
    let channels = light.form.channels;
    vectorised(
        #[inline(always)]
        || {
            for (at, (pixel, &opacity)) in
                light.values.chunks_exact_mut(channels).zip(&opacity.values).enumerate()
            {
                let showing = Lanes::splat(1.0) - opacity * inside(at);
                for (channel, value) in pixel.iter_mut().enumerate() {
                    *value = *value * inside(at) + showing * ground(at * channels + channel);
                }
            }
        },
    );
}

fn mottled(form: Form, tint: f64, blotches: f64, rng: &mut fastrand::Rng) -> Vec<f32> {
    let coarse = Size::new(BLOTCHES_A_SIDE, BLOTCHES_A_SIDE);
    let brightness = USUAL + BRIGHTNESS * normal(rng);
    let tints = [(); 3].map(|()| brightness + tint * normal(rng));
    let pixel = |_| {
        let blotch = blotches * normal(rng);
        tints.map(|tint| (tint + blotch).exp().min(1.0) as f32)
    };
    let values: Vec<f32> = (0..coarse.pixels()).flat_map(pixel).collect();
    let enlarge = Projection::new(Kernel::Bilinear, coarse, Size::new(form.side, form.side));
    recoloured(enlarge.apply(&values, 3), 3, form.channels)
}

/// The share of a pixel that a lane's cover hides. Even lanes have a disc on a corner, and odd ones a
/// band along a side.
fn hidden(lane: usize, at: usize, side: usize) -> f32 {
    const SMALLEST: f32 = 0.17;
    const LARGEST: f32 = 0.29;
    let reach = (SMALLEST + (LARGEST - SMALLEST) * spread_evenly(lane, 7) as f32) * side as f32;
    let point = from_corner(at, side, lane / 2 % CORNERS);
    let beyond =
        if lane.is_multiple_of(2) { (point[0] - reach).hypot(point[1] - reach) } else { point[1] };
    (reach - beyond + 0.5).clamp(0.0, 1.0)
}
