//! A mark that one twin has and the other lacks, and how much of it a frame shows.
//!
//! With `m` the twins' mean and `h` half their difference, the frame is fitted as `m + t · h` plus
//! whatever a slight shift, zoom, blur or change of tone adds. `t` is 1 for one twin and −1 for the other.

use super::portrait::{SIDE, shrunk};
use super::traits::{Distances, Levelled};
use crate::algebra::{Matrix, add_scaled, dot, mean, orthonormal_rows, remove_span};
use crate::frame::recoloured;
use crate::projection::{Projection, gaussian};

/// A mark differs by this share of the brightness somewhere. Compression and resampling leave less.
const CLEAR: f64 = 0.2;
/// A mark whose root mean square over the whole frame is this share of the brightness shows in the score.
const SCORED: f64 = 0.015;
/// All is blurred by this many of the frame's pixels, so that a mark that is a little off still counts.
const BLUR: f64 = 0.6;
/// The least that a pixel is taken to be off, as a share of the brightness.
const NOISE: f64 = 0.005;
/// Neighbouring pixels err together, so their errors average out less than if they were independent.
const DEPENDENCE: f64 = 3.0;
/// How far `t` is off in the clearest frame, as tone curves change a mark's contrast.
const CONTRAST: f64 = 0.2;

/// The mark lies where `h` has this share of its peak.
const MARKED: f64 = 0.15;
/// A frame is strange if it is off there by this share of the twins' difference, and by so many times as much as elsewhere.
const STRANGE_SHARE: f64 = 0.35;
const STRANGE_OVER_NOISE: f64 = 3.0;

/// A frame's `t`, and what else the fit has shown.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    share: f32,
    deviation: f32,
    /// From 0 to 1: how far the score could have seen the mark.
    pub visibility: f64,
    /// How far the frame is off where the two are the same.
    pub noise_in_common: f64,
    /// Over 1 if it is clearly unlike the first, and only where the two differ: a third of their kind.
    pub strangeness: f64,
}

impl Shown {
    pub const NOTHING: Self = Self {
        share: 0.0,
        deviation: f32::INFINITY,
        visibility: 1.0,
        noise_in_common: 0.0,
        strangeness: 0.0,
    };

    /// That the frame is the first of the two, and not the second.
    pub fn log_odds(self) -> f32 {
        Distances::along([1.0, -1.0], self.share, self.deviation).log_odds()
    }
}

/// `h` at a portrait's side, if the twins differ clearly anywhere.
pub(super) fn difference(twins: &[Levelled; 2], opacity: &[f32]) -> Option<Vec<f32>> {
    let [first, second] = twins.each_ref().map(|twin| grey(&twin.values));
    let opacity: Vec<f64> = opacity.iter().map(|&value| value.into()).collect();
    let accidents = accidents([&first, &second], &opacity, SIDE);
    let mut difference = first;
    add_scaled(&mut difference, -1.0, &second);
    remove_span(&mut difference, &accidents);
    let half = |&value: &f64| if value.abs() > CLEAR / 2.0 { value as f32 / 2.0 } else { 0.0 };
    difference
        .iter()
        .any(|value| value.abs() > CLEAR)
        .then(|| difference.iter().map(half).collect())
}

pub(super) fn shown(
    frame: &Levelled,
    twins: &[Levelled; 2],
    half: &[f32],
    opacity: &[f32],
) -> Shown {
    let side = opacity.len().isqrt();
    let blur = gaussian(side, BLUR);
    let blur = Projection::from_matrices(&blur, &blur);
    let blurred = |values: &[f32], channels: usize| {
        grey(&recoloured(blur.apply(values, channels), channels, 3))
    };
    let [mut frame, first, second] =
        [frame, &twins[0], &twins[1]].map(|picture| blurred(&picture.values, 3));
    let mut half = blurred(&shrunk(half, side), 1);
    let accidents = accidents([&first, &second], &blurred(opacity, 1), side);
    let (noise_in_common, strangeness) = strangeness(&frame, &first, &half, &accidents);
    add_scaled(&mut frame, -0.5, &first);
    add_scaled(&mut frame, -0.5, &second);
    remove_span(&mut frame, &accidents);
    remove_span(&mut half, &accidents);
    let energy = dot(&half, &half).max(1e-12);
    let shown = dot(&frame, &half) / energy;
    add_scaled(&mut frame, -shown, &half);
    let free = (frame.len() - accidents.rows()).max(1) as f64;
    // What is left over lies mostly on edges, and so on the mark.
    let on_mark =
        frame.iter().zip(&half).map(|(error, half)| (error * half).powi(2)).sum::<f64>() / energy;
    let noise = (dot(&frame, &frame) / free).max(on_mark).sqrt().max(NOISE);
    let deviation = CONTRAST.hypot(DEPENDENCE * noise / energy.sqrt());
    Shown {
        share: shown as f32,
        deviation: deviation as f32,
        visibility: (energy / frame.len() as f64 / SCORED.powi(2)).min(1.0),
        noise_in_common,
        strangeness,
    }
}

/// The frame's error against the `first` twin where the two are the same, and its strangeness.
fn strangeness(frame: &[f64], first: &[f64], half: &[f64], accidents: &Matrix) -> (f64, f64) {
    let peak = half.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
    let (marked, common): (Vec<usize>, Vec<usize>) =
        (0..half.len()).partition(|&at| half[at].abs() > MARKED * peak);
    if common.len() < 2 * accidents.rows() {
        return (f64::MAX, 0.0);
    }
    let size = |values: &[f64], at: &[usize]| mean(at.iter().map(|&at| values[at].powi(2))).sqrt();
    let mut error = frame.to_vec();
    add_scaled(&mut error, -1.0, first);
    let mut in_common: Vec<f64> = common.iter().map(|&at| error[at]).collect();
    let rows =
        Matrix::from_fn(accidents.rows(), common.len(), |row, at| accidents[(row, common[at])]);
    remove_span(&mut in_common, &orthonormal_rows(rows, 1e-3));
    let noise = (dot(&in_common, &in_common) / (common.len() - accidents.rows()) as f64).sqrt();
    remove_span(&mut error, accidents);
    let off = size(&error, &marked);
    (
        noise,
        (off / (STRANGE_SHARE * 2.0 * size(half, &marked) + 1e-12))
            .min(off / (STRANGE_OVER_NOISE * (noise + NOISE))),
    )
}

/// Orthonormal rows that span what a camera and a crop do to the plainer twin. In the other, more contrast
/// could pass for more of the mark.
fn accidents(twins: [&[f64]; 2], opacity: &[f64], side: usize) -> Matrix {
    let [first, second] =
        twins.map(|twin| dot(twin, twin) - twin.len() as f64 * mean(twin.iter().copied()).powi(2));
    let picture = twins[usize::from(second < first)];
    let change = |kind: usize, at: usize| {
        let (x, y, own) = (at % side, at / side, picture[at]);
        let [left, right] =
            [x.saturating_sub(1), (x + 1).min(side - 1)].map(|x| picture[y * side + x]);
        let [above, below] =
            [y.saturating_sub(1), (y + 1).min(side - 1)].map(|y| picture[y * side + x]);
        let (across, down) = (right - left, below - above);
        let [x, y] = [x, y].map(|at| at as f64 / side as f64 - 0.5);
        let blur = [left + right - 2.0 * own, above + below - 2.0 * own];
        [
            1.0,
            own,
            opacity[at],
            across,
            down,
            x * across,
            y * down,
            y * across - x * down,
            blur[0],
            blur[1],
        ][kind]
    };
    orthonormal_rows(Matrix::from_fn(10, side * side, change), 1e-3)
}

fn grey(rgb: &[f32]) -> Vec<f64> {
    recoloured(rgb.to_vec(), 3, 1).into_iter().map(f64::from).collect()
}
