//! Resampling along one axis, `Y = P · X`, with `P` held as a band.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;

use super::Kernel;
use crate::algebra::lanes::vectorised;
use crate::algebra::{Matrix, scale};

/// The weights that take `inputs` pixels of one axis to fewer or more.
#[derive(Clone, Debug)]
pub(crate) struct AxisWeights {
    inputs: usize,
    /// For each output: its first input, and where its weights are.
    bands: Vec<(usize, Range<usize>)>,
    weights: Vec<f32>,
}

/// `P` for `outputs` pixels spread over `window`, row by row: the first input and the weights.
fn rows(
    kernel: Kernel,
    inputs: usize,
    outputs: usize,
    window: Range<f64>,
) -> impl Iterator<Item = (usize, Vec<f64>)> {
    let step = (window.end - window.start) / outputs as f64;
    let centre = move |i: usize| window.start + (i as f64 + 0.5) * step;
    (0..outputs).map(move |i| row(kernel, inputs, centre(i), step, kernel.repeats_edge()))
}

fn row(
    kernel: Kernel,
    inputs: usize,
    centre: f64,
    step: f64,
    repeats_edge: bool,
) -> (usize, Vec<f64>) {
    let inside = |j: i64| j.clamp(0, inputs as i64 - 1) as usize;
    let reach = kernel.reach(step);
    let first = (centre - 0.5 - reach).floor() as i64 + 1;
    let last = ((centre - 0.5 + reach).ceil() as i64 - 1).max(first);
    let mut weights = vec![0.0; inside(last) - inside(first) + 1];
    for j in (first..=last).filter(|&j| repeats_edge || inside(j) as i64 == j) {
        weights[inside(j) - inside(first)] += kernel.weight(j as f64 + 0.5 - centre, step);
    }
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    (inside(first), weights)
}

/// `P` as a dense `outputs × inputs` matrix. A window that leaves the axis needs a kernel that repeats the edge.
pub(crate) fn window_matrix(
    kernel: Kernel,
    inputs: usize,
    outputs: usize,
    window: Range<f64>,
) -> Matrix {
    let mut dense = Matrix::zeros(outputs, inputs);
    for (row, (first, weights)) in dense.each_row_mut().zip(rows(kernel, inputs, outputs, window)) {
        row[first..][..weights.len()].copy_from_slice(&weights);
    }
    dense
}

/// The `side × side` matrix that blurs an axis.
pub(crate) fn gaussian(side: usize, sigma: f64) -> Matrix {
    let mut blur = Matrix::from_fn(side, side, |i, j| {
        (-0.5 * (i.abs_diff(j) as f64 / sigma.max(1e-3)).powi(2)).exp()
    });
    blur.each_row_mut().for_each(|row| scale(row, 1.0 / row.iter().sum::<f64>()));
    blur
}

impl Kernel {
    /// The `outputs × inputs` matrix that resamples one axis. Its rows sum to 1.
    pub fn matrix(self, inputs: usize, outputs: usize) -> Matrix {
        window_matrix(self, inputs, outputs, 0.0..inputs as f64)
    }
}

impl AxisWeights {
    /// Recent weights are kept: for a small picture, computing them takes longer than applying them.
    pub fn shared(kernel: Kernel, inputs: usize, outputs: usize) -> Arc<Self> {
        type Key = (Kernel, usize, usize);
        static RECENT: LazyLock<Cache<Key, Arc<AxisWeights>>> = LazyLock::new(|| Cache::new(512));
        RECENT.get(&(kernel, inputs, outputs)).unwrap_or_else(|| {
            let rows = rows(kernel, inputs, outputs, 0.0..inputs as f64);
            let weights = Arc::new(Self::from_rows(inputs, rows));
            RECENT.insert((kernel, inputs, outputs), weights.clone());
            weights
        })
    }

    /// Outputs at the given `centres`, each as sharp as a pixel that covers `step` inputs. They may
    /// lie closer together than that, and outside the axis, where its edge is repeated.
    pub fn at(
        kernel: Kernel,
        inputs: usize,
        centres: impl Iterator<Item = f64>,
        step: f64,
    ) -> Self {
        Self::from_rows(inputs, centres.map(|centre| row(kernel, inputs, centre, step, true)))
    }

    /// Any matrix, less the negligible weights at both ends of each row.
    pub fn from_matrix(dense: &Matrix) -> Self {
        let matters = |weight: &f64| weight.abs() > 1e-6;
        let bands = dense.each_row().map(|row| {
            let first = row.iter().position(matters).unwrap_or(0);
            (first, row[first..=row.iter().rposition(matters).unwrap_or(0)].to_vec())
        });
        Self::from_rows(dense.cols(), bands)
    }

    fn from_rows(inputs: usize, rows: impl Iterator<Item = (usize, Vec<f64>)>) -> Self {
        let mut axis = Self { inputs, bands: Vec::new(), weights: Vec::new() };
        for (first, weights) in rows {
            let start = axis.weights.len();
            axis.weights.extend(weights.iter().map(|&weight| weight as f32));
            axis.bands.push((first, start..axis.weights.len()));
        }
        axis
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.bands.len()
    }

    /// An output's first input, and its weights from there on.
    #[inline(always)]
    pub fn band(&self, output: usize) -> (usize, &[f32]) {
        let (first, weights) = &self.bands[output];
        (*first, &self.weights[weights.clone()])
    }

    /// Resamples the first axis of `source` (`inputs × run`) into `target` (`outputs × run`).
    pub fn apply<T: Copy + Into<f32>>(&self, source: &[T], run: usize, target: &mut [f32]) {
        vectorised(
            #[inline(always)]
            || {
                for ((first, band), target) in self.bands.iter().zip(target.chunks_exact_mut(run)) {
                    let (weights, source) = (&self.weights[band.clone()], &source[first * run..]);
                    match run {
                        64.. => combine::<T, 64>(weights, source, target),
                        32.. => combine::<T, 32>(weights, source, target),
                        16.. => combine::<T, 16>(weights, source, target),
                        4.. => combine::<T, 4>(weights, source, target),
                        _ => combine::<T, 1>(weights, source, target),
                    }
                }
            },
        );
    }
}

/// `target` becomes the weighted sum of `source`'s first rows, `BLOCK` values at a time.
#[inline(always)]
fn combine<T: Copy + Into<f32>, const BLOCK: usize>(
    weights: &[f32],
    source: &[T],
    target: &mut [f32],
) {
    let run = target.len();
    for block in 0..run.div_ceil(BLOCK) {
        // The last block overlaps its neighbour, which spares a scalar tail.
        let start = (block * BLOCK).min(run - BLOCK);
        let mut sums = [0.0; BLOCK];
        for (tap, &weight) in weights.iter().enumerate() {
            let values = &source[tap * run + start..][..BLOCK];
            for i in 0..BLOCK {
                sums[i] += weight * values[i].into();
            }
        }
        target[start..][..BLOCK].copy_from_slice(&sums);
    }
}
