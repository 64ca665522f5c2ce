//! What windows of ordinary clutter are like, so that a thing is sought by what sets it apart.
//!
//! With the clutter's mean `μ` and covariance `L Lᵀ`, a template `t` becomes the filter `L⁻ᵀ u`, where
//! `u` is the direction of `L⁻¹ (t − μ)`. Clutter then scores about 0 ± 1 with every filter.
//!
//! The clutter is drawn: heaps of rectangles of all sizes have the statistics of real scenes. Each
//! scene's own would find no more, and would make scores differ from picture to picture.

use std::sync::LazyLock;

use super::canvas::{Canvas, Grid};
use super::cells::{DEPTH, WINDOW};
use crate::algebra::single::{inverse_factor, normalise, product};
use crate::algebra::{Matrix, normal};
use crate::shape::Size;

/// The side of the drawing, and its cells along one side.
const SIDE: usize = 384;
const CELLS: usize = 128;
const RECTANGLES: usize = 2500;
/// Half the side of the smallest and of the largest.
const SMALLEST: f64 = 3.0;
const LARGEST: f64 = 80.0;
/// The share that lies level, as most things that people make do.
const LEVEL: f64 = 0.6;
/// Every direction is taken to vary by at least this share of the average.
const SHRINKAGE: f32 = 0.3;

pub(super) struct Clutter {
    pub mean: Vec<f32>,
    /// `L⁻¹`.
    whitening: Matrix<f32>,
}

pub(super) static CLUTTER: LazyLock<Clutter> = LazyLock::new(|| {
    let pitch = SIDE as f64 / CELLS as f64;
    let cells =
        drawn().cells(Grid { size: Size::new(CELLS, CELLS), start: [0.0; 2], pitch: [pitch; 2] });
    let corners = || (0..=CELLS - WINDOW).step_by(2);
    let mut windows = Matrix::zeros(0, DEPTH);
    corners().for_each(|y| corners().for_each(|x| windows.push_row(cells.plain_window([x, y]))));
    let mut mean = vec![0.0; DEPTH];
    let share = 1.0 / windows.rows() as f32;
    windows
        .each_row()
        .for_each(|row| mean.iter_mut().zip(row).for_each(|(sum, value)| *sum += share * value));
    windows
        .each_row_mut()
        .for_each(|row| row.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean));
    let covariance = product(windows.t(), windows.view()).map(|value| share * value);
    let whitening =
        inverse_factor(&covariance, SHRINKAGE / DEPTH as f32).expect("shrinkage makes it positive");
    Clutter { mean, whitening }
});

impl Clutter {
    /// `u` for each row `t − μ`.
    pub fn directions(&self, differences: &Matrix<f32>) -> Matrix<f32> {
        let mut directions = product(differences.view(), self.whitening.t());
        normalise(&mut directions);
        directions
    }

    /// The filter of each direction.
    pub fn filters(&self, directions: &Matrix<f32>) -> Matrix<f32> {
        product(directions.view(), self.whitening.view())
    }
}

fn drawn() -> Canvas {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pixels = vec![[0.5; 3]; SIDE * SIDE];
    for _ in 0..RECTANGLES {
        // As many pixels lie in rectangles of one octave of sizes as of another.
        let size = (SMALLEST / rng.f64().sqrt()).min(LARGEST);
        let stretch = (0.9 * normal(&mut rng)).exp();
        let (half, centre) =
            ([size * stretch, size / stretch], [(); 2].map(|()| rng.f64() * SIDE as f64));
        let angle = if rng.f64() < LEVEL { 0.0 } else { rng.f64() * std::f64::consts::PI };
        let brightness = -0.9 + 0.5 * normal(&mut rng);
        let colour = [(); 3].map(|()| (brightness + 0.2 * normal(&mut rng)).exp().min(1.0) as f32);
        let (sin, cos) = angle.sin_cos();
        let within = |axis: usize| {
            let reach = half[axis] * cos.abs() + half[1 - axis] * sin;
            (centre[axis] - reach) as usize..((centre[axis] + reach) as usize + 1).min(SIDE)
        };
        for y in within(1) {
            for x in within(0) {
                let (across, down) = (x as f64 - centre[0], y as f64 - centre[1]);
                if (across * cos + down * sin).abs() <= half[0]
                    && (down * cos - across * sin).abs() <= half[1]
                {
                    pixels[y * SIDE + x] = colour;
                }
            }
        }
    }
    Canvas::new(Size::new(SIDE, SIDE), pixels.as_flattened(), [0.0, 1.0])
}
