//! An identity as one soft subspace for each cue, and a frame's score against it.
//!
//! With the whitened summary `A` and `V = chol(A Aᵀ + ridge ‖A‖² I)⁻¹ A`, a whitened frame `f` of
//! unit length scores `−weight · log(1 − ‖V f‖²)`: the log of how little of it is left unexplained.

use std::ops::Range;

use super::metric::Metric;
use super::proportions::Proportions;
use super::summary::Summary;
use crate::algebra::Matrix;
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::algebra::soft::softly_orthonormal;
use crate::cache::Cached;
use crate::stage::describe::cues::{CUES, Cue};

/// A smaller residual is lost in the rounding of `V` to 8 bits.
const LEAST_RESIDUAL: f32 = 2e-3;
/// Each cue's share of a score. Any one helps some kinds of thing and harms others; these are the compromise.
const WEIGHTS: [f32; CUES] = [1.0, 0.7, 0.8, 0.5];
/// Directions with under this share of a model's energy fade. Halving or doubling them changes little.
const RIDGES: [f32; CUES] = [6e-4, 2e-4, 6e-4, 2e-4];

/// A score's terms: one for each cue, then one for how likely the box's proportions and pose are.
pub(crate) type Scores = [f32; TERMS];
pub(crate) const TERMS: usize = CUES + 1;

/// As a rank: all of a model's rows.
pub(crate) const WHOLE: usize = super::summary::RANK;

/// One candidate. For each cue it holds `V`.
pub(crate) struct Model {
    cues: [Bytes; CUES],
    pub proportions: Proportions,
    pub has_mask: bool,
}

impl Model {
    pub fn new(summary: &Summary, metrics: &[Metric]) -> Self {
        let whitened =
            summary.cues.iter().zip(metrics).map(|(a, metric)| metric.apply(a.clone(), 1));
        Self::of_whitened(whitened, summary.proportions, summary.has_mask)
    }

    /// From each cue's `A`.
    pub(super) fn of_whitened(
        cues: impl IntoIterator<Item = Matrix<f32>>,
        proportions: Proportions,
        has_mask: bool,
    ) -> Self {
        let v = cues.into_iter().zip(RIDGES).map(|(a, ridge)| softly_orthonormal(&a, ridge));
        let v = Vec::from_iter(v);
        Self { cues: std::array::from_fn(|cue| Bytes::new(&v[cue])), proportions, has_mask }
    }

    /// The direction of its whitened mean edges, which is the first row of that cue's `V`.
    pub fn mean_edges(&self) -> impl Iterator<Item = f32> {
        self.cues[Cue::Edges as usize].first_row()
    }

    /// Scores some frames by its first `rank` rows. They are given whitened, for all cues or for the first few.
    /// The `coming` model is fetched from memory meanwhile.
    pub fn score(
        &self,
        rank: usize,
        (cues, frames): (&[ByteRows], Range<usize>),
        coming: Option<&Self>,
        out: &mut [Scores],
    ) {
        for (cue, (rows, v)) in cues.iter().zip(&self.cues).enumerate() {
            let coming = coming.map(|model| &model.cues[cue]);
            let mut keep = |frame: usize, energy: f32| out[frame][cue] = energy;
            v.energies(rank, (rows, frames.clone()), coming, &mut keep);
            out.iter_mut().for_each(|out| out[cue] = cue_score(cue, out[cue]));
        }
    }
}

/// A cue's share of the score, where a subspace explains so much of a frame.
fn cue_score(cue: usize, explained: f32) -> f32 {
    -WEIGHTS[cue] * (1.0 - explained).max(LEAST_RESIDUAL).ln()
}

impl Cached for Model {
    fn bytes(&self) -> usize {
        self.cues.iter().map(Bytes::bytes).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{add_scaled, dot, norm, product, svd};
    use crate::testing::random_matrix;

    #[test]
    fn scores_agree_with_the_formula_in_f64() {
        let narrow = |matrix: &Matrix| matrix.map(|value| value as f32);
        let noise = random_matrix(32, 50, 1);
        let a = Matrix::from_fn(32, 50, |i, j| noise[(i, j)] * 0.8f64.powi(i as i32));
        let metric = || Metric::fit(&[&narrow(&a), &narrow(&random_matrix(32, 50, 2))]).unwrap();
        let metrics: Vec<Metric> = (0..CUES).map(|_| metric()).collect();
        let frames = product(random_matrix(5, 8, 3).view(), a.clone().truncated(8).view());
        let rows = [(); CUES].map(|()| ByteRows::directions(&metrics[0].apply(narrow(&frames), 5)));
        let mut found = [Scores::default(); 5];
        let model = Model::new(
            &Summary {
                cues: vec![narrow(&a); CUES],
                has_mask: false,
                proportions: Proportions::of_frame(crate::Size::new(5, 5), false),
            },
            &metrics,
        );
        model.score(WHOLE, (&rows, 0..5), None, &mut found);

        let origin: Vec<f64> = metrics[0].origin.iter().map(|&value| value.into()).collect();
        let whiten = |mut rows: Matrix, points: usize| {
            rows.each_row_mut().take(points).for_each(|row| add_scaled(row, -1.0, &origin));
            product(rows.view(), metrics[0].whitening.map(f64::from).t())
        };
        let white = whiten(a.clone(), 1);
        let (axes, energy) = (svd(&white).unwrap(), norm(white.values()).powi(2));
        for (frame, found) in whiten(frames, 5).each_row().zip(found) {
            for cue in 0..CUES {
                let share =
                    |value: &f64| value * value / (value * value + f64::from(RIDGES[cue]) * energy);
                let along =
                    axes.right.each_row().map(|axis| (dot(axis, frame) / norm(frame)).powi(2));
                let inside: f64 =
                    along.zip(&axes.values).map(|(along, value)| along * share(value)).sum();
                let residual = f64::from(-found[cue] / WEIGHTS[cue]).exp();
                assert!((residual - (1.0 - inside)).abs() < 4e-3, "{residual} {inside}");
            }
        }
    }
}
