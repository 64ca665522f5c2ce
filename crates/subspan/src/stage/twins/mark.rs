//! A mark that one twin has and the other lacks, and how much of it a frame shows.
//!
//! With `m` the twins' mean and `h` half their difference, the frame is fitted as `m + t · h` plus
//! whatever a slight shift, zoom, blur or change of tone adds. `t` is 1 for one twin and −1 for the other.

use super::portrait::{SIDE, shrunk};
use super::traits::{Distances, Levelled};
use crate::algebra::{Matrix, add_scaled, dot, orthonormal_rows, remove_span};
use crate::frame::recoloured;
use crate::projection::{Projection, gaussian};

/// A difference under this share of the brightness is one of compression or rounding.
const FAINT: f32 = 0.12;
/// All is blurred by this many of the frame's pixels, so that a mark that is a little off still counts.
const BLUR: f64 = 0.6;
/// The least that a pixel is taken to be off, as a share of the brightness.
const NOISE: f64 = 0.005;
/// Neighbouring pixels err together, so their errors average out less than if they were independent.
const DEPENDENCE: f64 = 3.0;
/// How far `t` is off in the clearest frame, as tone curves change a mark's contrast.
const CONTRAST: f64 = 0.2;

/// `h` at a portrait's side, if the twins differ clearly anywhere.
pub(super) fn difference(twins: &[Levelled; 2]) -> Option<Vec<f32>> {
    let [first, second] = twins.each_ref().map(|twin| grey(&twin.values));
    // A change of exposure or tone curve is no mark.
    let tones = Matrix::from_fn(2, SIDE * SIDE, |row, at| [1.0, first[at] + second[at]][row]);
    let mut difference = first;
    add_scaled(&mut difference, -1.0, &second);
    remove_span(&mut difference, &orthonormal_rows(tones, 1e-3));
    let clear = |&value: &f64| if value.abs() > FAINT.into() { value as f32 / 2.0 } else { 0.0 };
    Some(difference.iter().map(clear).collect::<Vec<_>>())
        .filter(|half| half.iter().any(|&value| value != 0.0))
}

pub(super) fn distances(
    frame: &Levelled,
    twins: &[Levelled; 2],
    half: &[f32],
    opacity: &[f32],
) -> Distances {
    let side = opacity.len().isqrt();
    let blur = gaussian(side, BLUR);
    let blur = Projection::from_matrices(&blur, &blur);
    let blurred = |values: &[f32], channels: usize| {
        grey(&recoloured(blur.apply(values, channels), channels, 3))
    };
    let [mut frame, first, second] =
        [frame, &twins[0], &twins[1]].map(|picture| blurred(&picture.values, 3));
    let mut half = blurred(&shrunk(half, side), 1);
    let middle: Vec<f64> = first.iter().zip(&second).map(|(a, b)| (a + b) / 2.0).collect();
    let accidents = accidents(&middle, &blurred(opacity, 1), side);
    remove_span(&mut frame, &accidents);
    remove_span(&mut half, &accidents);
    let energy = dot(&half, &half).max(1e-12);
    let shown = dot(&frame, &half) / energy;
    add_scaled(&mut frame, -shown, &half);
    let free = (frame.len() - accidents.rows()).max(1) as f64;
    let noise = (dot(&frame, &frame) / free).sqrt().max(NOISE);
    let deviation = CONTRAST.hypot(DEPENDENCE * noise / energy.sqrt());
    Distances::along([1.0, -1.0], shown as f32, deviation as f32)
}

/// Orthonormal rows that span what a camera and a crop do to a picture.
fn accidents(picture: &[f64], opacity: &[f64], side: usize) -> Matrix {
    let change = |kind: usize, at: usize| {
        let (x, y, own) = (at % side, at / side, picture[at]);
        let [left, right] =
            [x.saturating_sub(1), (x + 1).min(side - 1)].map(|x| picture[y * side + x]);
        let [above, below] =
            [y.saturating_sub(1), (y + 1).min(side - 1)].map(|y| picture[y * side + x]);
        let (across, down) = (right - left, below - above);
        let [x, y] = [x, y].map(|at| at as f64 / side as f64 - 0.5);
        let blur = left + right + above + below - 4.0 * own;
        [1.0, own, opacity[at], across, down, x * across, y * down, y * across - x * down, blur]
            [kind]
    };
    orthonormal_rows(Matrix::from_fn(9, side * side, change), 1e-3)
}

fn grey(rgb: &[f32]) -> Vec<f64> {
    recoloured(rgb.to_vec(), 3, 1).into_iter().map(f64::from).collect()
}
