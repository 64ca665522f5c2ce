//! An identity as one soft subspace for each cue, and a frame's score against it.
//!
//! With the whitened summary `A` and `V = chol(A Aᵀ + ridge ‖A‖² I)⁻¹ A`, a whitened frame `f` of
//! unit length scores `−weight · log(1 − ‖V f‖²)`: the log of how little of it is left unexplained.

use super::cues::CUES;
use super::metric::Metric;
use super::summary::Summary;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::single::softly_orthonormal;
use crate::algebra::{Matrix, panels};
use crate::cache::Cached;
use crate::error::Result;

/// No entry of `V` exceeds 1, so this much fits 16 bits.
const SCALE: f32 = 32_000.0;
/// A smaller residual is rounding.
const LEAST_RESIDUAL: f32 = 1e-4;

fn weights() -> [f32; CUES] {
    [t!(W0, 1.0), t!(W1, 0.7), t!(W2, 0.7), t!(W3, 0.5)]
}

/// A score, cue by cue.
pub(super) type Scores = [f32; CUES];

pub(super) struct Model {
    v: Vec<Vec<[i16; LANES]>>,
    /// What the identity's own views would score. It is high for a plain or blurry identity.
    pub own: Scores,
}

impl Model {
    pub fn new(summary: Summary, metrics: &[Metric]) -> Result<Self> {
        let mut model = Self { v: Vec::new(), own: [0.0; CUES] };
        let ridges = [t!(G0, 6e-4), t!(G1, 2e-4), t!(G2, 6e-4), t!(G3, 2e-4)];
        for (cue, (a, metric)) in summary.into_iter().zip(metrics).enumerate() {
            let v = panels::pack(&softly_orthonormal(&metric.apply(a, 1), ridges[cue])?);
            // On average a view leaves `Σ λ · ridge / (λ + ridge)` unexplained, which is `ridge ‖V‖²`.
            let breadth = vectorised(
                #[inline(always)]
                || energy(&v),
            );
            model.own[cue] = -weights()[cue] * (ridges[cue] * breadth.max(1.0)).ln();
            model.v.push(panels::narrow(&v, SCALE, |bits| bits as i16));
        }
        Ok(model)
    }

    /// Scores frames, given for each cue as whitened rows of unit length.
    pub fn score(&self, frames: [&[f32]; CUES], out: &mut [Scores], scratch: &mut Vec<Lanes>) {
        let weights = weights();
        for (cue, (rows, v)) in frames.into_iter().zip(&self.v).enumerate() {
            let length = rows.len() / out.len();
            scratch.resize(out.len() * v.len() / length, Lanes::ZERO);
            panels::multiply(rows, v, length, scratch);
            vectorised(
                #[inline(always)]
                || {
                    for (out, inside) in out.iter_mut().zip(scratch.chunks_exact(v.len() / length)) {
                        out[cue] = (1.0 - energy(inside) / (SCALE * SCALE)).max(LEAST_RESIDUAL);
                    }
                },
            );
            out.iter_mut().for_each(|out| out[cue] = -weights[cue] * out[cue].ln());
        }
    }
}

#[inline(always)]
fn energy(values: &[Lanes]) -> f32 {
    let mut sum = Lanes::ZERO;
    for &value in values {
        sum += value * value;
    }
    sum.sum()
}

impl Cached for Model {
    fn bytes(&self) -> usize {
        self.v.iter().map(|v| size_of_val(&v[..])).sum()
    }
}

/// The first `count` lanes of a cue, one row each.
pub(super) fn unstack(cue: &[Lanes], count: usize, rows: &mut Matrix<f32>) {
    (0..count).for_each(|lane| rows.push_row(cue.iter().map(|value| value.0[lane])));
}
