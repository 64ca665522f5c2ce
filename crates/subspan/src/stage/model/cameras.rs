//! Poor cameras, one in each lane, each with its own errors of position, zoom, focus and tone.

use std::ops::Range;
use std::sync::OnceLock;

use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{Matrix, product, spread_evenly};
use crate::frame::LUMA;
use crate::projection::{AxisWeights, Kernel, gaussian, window_matrix};
use crate::stage::describe::form::{Form, LADDER};
use crate::stage::describe::stack::Stack;

/// Stacks of cameras. With two, an identity of many poses has too few views of each, and loses a point.
pub(super) const BANKS: usize = 4;
/// The cameras' greatest errors: of position and zoom as shares of the side, of focus in pixels,
/// and of the tone curve as the log of its gamma. Wider shifts blur what tells close identities apart,
/// and narrower ones lose tiny crops that are loose.
const SHIFT: f64 = 0.055;
const ZOOM: f64 = 0.08;
const BLUR: f64 = 0.4;
const GAMMA: f64 = 0.2;
/// A smaller weight in a blur is not worth its time.
const FAINTEST: f64 = 2e-3;

pub(super) struct Optics {
    pub cameras: Vec<Cameras>,
    /// JPEG and video keep colour at half the resolution.
    chroma_blur: AxisWeights,
}

impl Optics {
    pub fn of(form: Form) -> &'static Self {
        static BY_RUNG: [OnceLock<Optics>; LADDER.len()] =
            [const { OnceLock::new() }; LADDER.len()];
        BY_RUNG[form.rung()].get_or_init(|| Self {
            cameras: (0..BANKS).map(|bank| Cameras::new(form.side, bank * LANES)).collect(),
            chroma_blur: AxisWeights::from_matrix(
                &gaussian(form.side, 1.0)
                    .map(|weight| if weight > FAINTEST { weight } else { 0.0 }),
            ),
        })
    }

    /// What the cameras' electronics make of an exposure whose mean is about 1.
    pub fn develop(&self, cameras: &Cameras, mut shot: Stack) -> Stack {
        vectorised(
            #[inline(always)]
            || {
                // This has the value and the slope of `x^γ` at the mean brightness, and keeps black.
                let bend = (Lanes::splat(1.0) - cameras.gamma) * 2.0;
                for value in &mut shot.values {
                    *value += (value.sqrt() - *value) * bend;
                }
            },
        );
        if shot.form.channels > 1 {
            let mut soft = shot.resampled(&self.chroma_blur);
            vectorised(
                #[inline(always)]
                || {
                    let pixels = soft.values.as_chunks_mut::<3>().0.iter_mut();
                    for ([r, g, b], sharp) in pixels.zip(shot.values.as_chunks::<3>().0) {
                        let mut lost = (sharp[0] - *r) * LUMA[0];
                        lost.add_product(sharp[1] - *g, LUMA[1].into());
                        lost.add_product(sharp[2] - *b, LUMA[2].into());
                        (*r, *g, *b) = (*r + lost, *g + lost, *b + lost);
                    }
                },
            );
            shot = soft;
        }
        shot.levelled()
    }
}

/// One camera in each lane, with its own errors of position and zoom, blur and tone curve.
pub(super) struct Cameras {
    /// Down, then across.
    sensors: [Sensor; 2],
    /// For each output pixel, the share of it that lies within the picture.
    inside: Vec<Lanes>,
    gamma: Lanes,
}

/// For each output pixel of an axis, the first input that any lane reads, and each lane's weights.
struct Sensor(Vec<(usize, Vec<Lanes>)>);

impl Cameras {
    fn new(side: usize, first: usize) -> Self {
        let signed = |lane: usize, axis: usize| 2.0 * spread_evenly(first + lane, axis) - 1.0;
        // What a camera sees of an axis of twice `side` pixels.
        let window = |lane: usize, axis: usize| {
            let centre = side as f64 * (1.0 + 2.0 * SHIFT * signed(lane, axis));
            let half = side as f64 * (1.0 + ZOOM * signed(lane, 2));
            centre - half..centre + half
        };
        let within = |index: usize, axis: usize| {
            Lanes(std::array::from_fn(|lane| {
                let Range { start, end } = window(lane, axis);
                let step = (end - start) / side as f64;
                let from = start + step * index as f64;
                (((from + step).min(2.0 * side as f64) - from.max(0.0)) / step).max(0.0) as f32
            }))
        };
        let inside =
            (0..side * side).map(|at| within(at / side, 0) * within(at % side, 1)).collect();
        let sensor = |axis: usize| {
            let matrices: Vec<Matrix> = (0..LANES)
                .map(|lane| {
                    let areas = window_matrix(Kernel::Area, 2 * side, side, window(lane, axis));
                    product(
                        areas.view(),
                        gaussian(2 * side, 2.0 * BLUR * spread_evenly(first + lane, 3)).view(),
                    )
                })
                .collect();
            Sensor::new(&matrices)
        };
        let gamma = Lanes(std::array::from_fn(|lane| (GAMMA * signed(lane, 4)).exp() as f32));
        Self { sensors: [0, 1].map(sensor), inside, gamma }
    }

    pub fn inside(&self) -> &[Lanes] {
        &self.inside
    }

    /// The light that each camera gathers from pictures of twice its resolution, whose edges are repeated.
    pub fn expose(&self, source: &Stack) -> Stack {
        source.filtered(
            source.form.side / 2,
            #[inline(always)]
            |axis, output| {
                let (first, weights) = &self.sensors[axis].0[output];
                (*first, &weights[..])
            },
        )
    }
}

impl Sensor {
    fn new(by_lane: &[Matrix]) -> Self {
        let bands = (0..by_lane[0].rows()).map(|i| {
            let matters = |&j: &usize| by_lane.iter().any(|matrix| matrix[(i, j)] > FAINTEST);
            let mut inputs = 0..by_lane[0].cols();
            let band =
                inputs.clone().find(matters).unwrap_or(0)..inputs.rfind(matters).unwrap_or(0) + 1;
            let weight = |matrix: &Matrix, j| {
                matrix[(i, j)] / matrix.row(i)[band.clone()].iter().sum::<f64>()
            };
            let weights = band
                .clone()
                .map(|j| Lanes(std::array::from_fn(|lane| weight(&by_lane[lane], j) as f32)));
            (band.start, weights.collect())
        });
        Self(bands.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_camera_equals_its_plain_twin() {
        let (side, fine, bank) = (7, 14, 2);
        let mut rng = fastrand::Rng::with_seed(1);
        let picture = Matrix::from_fn(fine, fine, |_, _| 0.2 + rng.f64());
        let values: Vec<f32> = picture.values().iter().map(|&value| value as f32).collect();
        let stack = Stack::of(Form::new(fine, 1), std::iter::repeat(&values[..]));
        let optics = Optics::of(Form::new(side, 1));
        let cameras = &optics.cameras[bank];
        let views = optics.develop(cameras, cameras.expose(&stack));
        for lane in 0..LANES {
            let draw = |axis: usize| 2.0 * spread_evenly(bank * LANES + lane, axis) - 1.0;
            let [rows, cols] = [0, 1].map(|axis| {
                let length = fine as f64 * (1.0 + ZOOM * draw(2));
                let start = fine as f64 * (0.5 + SHIFT * draw(axis)) - length / 2.0;
                let areas = window_matrix(Kernel::Area, fine, side, start..start + length);
                product(areas.view(), gaussian(fine, BLUR * (draw(3) + 1.0)).view())
            });
            let gamma = (GAMMA * draw(4)).exp();
            let developed = |at: usize| {
                let inputs = (0..fine).flat_map(|y| (0..fine).map(move |x| (y, x)));
                let light: f64 = inputs
                    .map(|(y, x)| rows[(at / side, y)] * cols[(at % side, x)] * picture[(y, x)])
                    .sum();
                light + 2.0 * (1.0 - gamma) * (light.sqrt() - light)
            };
            let plain: Vec<f64> = (0..side * side).map(developed).collect();
            let mean = plain.iter().sum::<f64>() / plain.len() as f64;
            for (view, plain) in views.values.iter().zip(plain) {
                // The fast sensor drops its faintest weights.
                assert!((f64::from(view.0[lane]) - plain / mean).abs() < 5e-3);
            }
        }
    }
}
