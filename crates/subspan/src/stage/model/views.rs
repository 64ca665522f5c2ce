//! What an identity's samples would look like in a tiny frame: plainly, through poor cameras, and relit.

use std::ops::Range;
use std::sync::OnceLock;

use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{Matrix, product, scale};
use crate::projection::{AxisWeights, Kernel, window_matrix};
use crate::sample::Sample;
use crate::stage::describe::form::{Form, LADDER};
use crate::stage::describe::stack::Stack;

/// The share of an identity's model that each kind of view makes up.
const PLAIN: f32 = 0.35;
const RELIT: f32 = 0.1;
/// Stacks of cameras. With one, an identity of many poses has too few views of each.
const BANKS: usize = 2;
/// The cameras' greatest errors: of position and zoom as shares of the side, of focus in pixels,
/// and of the tone curve as the log of its gamma.
const SHIFT: f64 = 0.06;
const ZOOM: f64 = 0.08;
const BLUR: f64 = 0.4;
const GAMMA: f64 = 0.2;
/// Relighting enlarges a difference this much, and leaves this much light in its shadows.
const STRETCH: f32 = 16.0;
const SHADOW: f32 = 0.4;

/// Views, and the weight of each. All of an identity's weights add up to 1.
pub(crate) struct Views {
    pub stack: Stack,
    pub weights: Lanes,
}

pub(crate) fn views(samples: &[Sample], form: Form) -> Vec<Views> {
    let fine = Form { side: 2 * form.side, ..form };
    let optics = Optics::of(form);
    let shrink = AxisWeights::shared(Kernel::Bicubic, fine.side, form.side);
    let mut all = Vec::new();
    for group in samples.chunks(samples.len().div_ceil(samples.len().div_ceil(LANES))) {
        // Each sample fills a run of lanes, and meets a different camera in each.
        let owner = |lane: usize| lane * group.len() / LANES;
        let first_lane = |sample: usize| (sample * LANES).div_ceil(group.len());
        let run = |lane: usize| first_lane(owner(lane))..first_lane(owner(lane) + 1);
        let each = 1.0 / samples.len() as f32;
        let spread = Lanes(std::array::from_fn(|lane| each / run(lane).len() as f32));
        let once =
            Lanes(std::array::from_fn(|lane| if run(lane).start == lane { each } else { 0.0 }));

        let pictures: Vec<Vec<f32>> = group.iter().map(|sample| fine.sample(sample)).collect();
        let source = Stack::of(fine, (0..LANES).map(|lane| &pictures[owner(lane)][..]));
        let plain = source.resampled(&shrink).levelled();
        let relit_share = if group.len() > 1 { RELIT } else { 0.0 };
        if group.len() > 1 {
            let partners = std::array::from_fn(|lane| {
                let step = 1 + (draw(lane, 5) * (group.len() - 1) as f64) as usize;
                first_lane((owner(lane) + step) % group.len())
            });
            let shares = spread * (samples.len() as f32 / group.len() as f32);
            all.push(Views {
                stack: relit(&plain, partners, shares),
                weights: spread * relit_share,
            });
        }
        all.push(Views { stack: plain, weights: once * PLAIN });
        for cameras in &optics.cameras {
            let share = (1.0 - PLAIN - relit_share) / BANKS as f32;
            all.push(Views {
                stack: cameras.shoot(&source, &optics.chroma_blur),
                weights: spread * share,
            });
        }
    }
    all
}

/// The mean picture with a much enlarged difference of two samples, which casts shadows that none has.
fn relit(plain: &Stack, partners: [usize; LANES], shares: Lanes) -> Stack {
    let mut relit = plain.clone();
    vectorised(
        #[inline(always)]
        || {
            for value in &mut relit.values {
                let mut other = Lanes::ZERO;
                for (other, &partner) in other.0.iter_mut().zip(&partners) {
                    *other = value.0[partner % LANES];
                }
                *value = ((*value - other) * STRETCH + (*value * shares).sum())
                    .max(Lanes::splat(SHADOW));
            }
        },
    );
    relit.levelled()
}

/// Coordinate `axis` of point `index` of an evenly spread sequence in the unit cube.
fn draw(index: usize, axis: usize) -> f64 {
    ((index + 1) as f64 * [2.0, 3.0, 5.0, 7.0, 11.0, 13.0f64][axis].sqrt()).fract()
}

struct Optics {
    cameras: Vec<Cameras>,
    /// JPEG and video keep colour at half the resolution.
    chroma_blur: AxisWeights,
}

impl Optics {
    fn of(form: Form) -> &'static Self {
        static BY_RUNG: [OnceLock<Optics>; LADDER.len()] =
            [const { OnceLock::new() }; LADDER.len()];
        BY_RUNG[form.rung()].get_or_init(|| Self {
            cameras: (0..BANKS).map(|bank| Cameras::new(form.side, bank * LANES)).collect(),
            chroma_blur: AxisWeights::from_matrix(&gaussian(form.side, 1.0)),
        })
    }
}

fn gaussian(side: usize, sigma: f64) -> Matrix {
    let mut blur = Matrix::from_fn(side, side, |i, j| {
        (-0.5 * (i.abs_diff(j) as f64 / sigma.max(1e-3)).powi(2)).exp()
    });
    blur.each_row_mut().for_each(|row| scale(row, 1.0 / row.iter().sum::<f64>()));
    blur
}

/// One camera in each lane, with its own errors of position and zoom, blur and tone curve.
struct Cameras {
    rows: Sensor,
    cols: Sensor,
    gamma: Lanes,
}

/// For each output pixel of an axis, the inputs that any lane reads, and each lane's weights.
struct Sensor(Vec<(Range<usize>, Vec<Lanes>)>);

impl Cameras {
    fn new(side: usize, first: usize) -> Self {
        let signed = |lane: usize, axis: usize| 2.0 * draw(first + lane, axis) - 1.0;
        let sensor = |axis: usize| {
            let matrices: Vec<Matrix> = (0..LANES)
                .map(|lane| {
                    let centre = side as f64 * (1.0 + 2.0 * SHIFT * signed(lane, axis));
                    let half = side as f64 * (1.0 + ZOOM * signed(lane, 2));
                    let areas =
                        window_matrix(Kernel::Area, 2 * side, side, centre - half..centre + half);
                    product(
                        areas.view(),
                        gaussian(2 * side, 2.0 * BLUR * draw(first + lane, 3)).view(),
                    )
                })
                .collect();
            Sensor::new(&matrices)
        };
        let gamma = Lanes(std::array::from_fn(|lane| (GAMMA * signed(lane, 4)).exp() as f32));
        Self { rows: sensor(0), cols: sensor(1), gamma }
    }

    fn shoot(&self, source: &Stack, chroma_blur: &AxisWeights) -> Stack {
        let Form { side: fine, channels } = source.form;
        let mut shot = Stack::zeros(Form { side: fine / 2, channels });
        let mut line = vec![Lanes::ZERO; fine * channels];
        vectorised(
            #[inline(always)]
            || {
                for (y, row) in shot.values.chunks_exact_mut(fine / 2 * channels).enumerate() {
                    self.rows.read(y, &source.values, &mut line);
                    for (x, pixel) in row.chunks_exact_mut(channels).enumerate() {
                        self.cols.read(x, &line, pixel);
                    }
                }
                // This has the value and the slope of `x^γ` at the mean brightness, and keeps black.
                let bend = (Lanes::splat(1.0) - self.gamma) * 2.0;
                for value in &mut shot.values {
                    *value += (value.sqrt() - *value) * bend;
                }
            },
        );
        if channels > 1 {
            let (sharp, mut blurred) = (shot.grey(), shot.resampled(chroma_blur));
            let soft = blurred.grey();
            vectorised(
                #[inline(always)]
                || {
                    for (at, value) in blurred.values.iter_mut().enumerate() {
                        *value += sharp.values[at / 3] - soft.values[at / 3];
                    }
                },
            );
            shot = blurred;
        }
        shot.levelled()
    }
}

impl Sensor {
    fn new(by_lane: &[Matrix]) -> Self {
        let bands = (0..by_lane[0].rows()).map(|i| {
            let matters = |&j: &usize| by_lane.iter().any(|matrix| matrix[(i, j)] > 2e-3);
            let mut inputs = 0..by_lane[0].cols();
            let band =
                inputs.clone().find(matters).unwrap_or(0)..inputs.rfind(matters).unwrap_or(0) + 1;
            let weight = |matrix: &Matrix, j| {
                matrix[(i, j)] / matrix.row(i)[band.clone()].iter().sum::<f64>()
            };
            let weights = band
                .clone()
                .map(|j| Lanes(std::array::from_fn(|lane| weight(&by_lane[lane], j) as f32)));
            (band.clone(), weights.collect())
        });
        Self(bands.collect())
    }

    /// Output `index` of `source`, which is `inputs × target.len()`.
    #[inline(always)]
    fn read(&self, index: usize, source: &[Lanes], target: &mut [Lanes]) {
        let ((band, weights), run) = (&self.0[index], target.len());
        for (at, target) in target.iter_mut().enumerate() {
            let mut sum = Lanes::ZERO;
            for (input, &weight) in band.clone().zip(weights) {
                sum += source[input * run + at] * weight;
            }
            *target = sum;
        }
    }
}
