//! An identity's views, reduced to a few rows `A` for each cue: their mean, then rows whose `AᵀA` is
//! nearly their covariance.

use super::proportions::Proportions;
use super::turns::Sector;
use super::views::{Views, views};
use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::single::product;
use crate::algebra::soft::{LEAST_RIDGE, softly_orthonormal};
use crate::cache::Cached;
use crate::sample::Sample;
use crate::stage::describe::cues::{CUES, describe};
use crate::stage::describe::form::Form;
use crate::stage::describe::half_turn::half_turned;

/// An identity with more is modelled on a fair sample of this many.
pub(crate) const SAMPLES_USED: usize = 128;

/// Rows of a summary. Twice as many identify no better.
pub(super) const RANK: usize = LANES;

pub(crate) struct Summary {
    pub cues: Vec<Matrix<f32>>,
    pub proportions: Proportions,
    pub has_mask: bool,
}

impl Cached for Summary {
    fn bytes(&self) -> usize {
        self.cues.iter().map(|cue| size_of_val(cue.values())).sum()
    }
}

/// A summary for each of some numbers of right angles beyond `sector`, from 0 to 3. They share their
/// views, and those that are half a turn apart differ only in the order of their entries.
pub(crate) fn summarise(
    samples: &[Sample],
    form: Form,
    (sector, quarters): (Sector, &[usize]),
    may_relight: bool,
) -> Vec<Summary> {
    let subjects = sector.subjects(&samples[..samples.len().min(SAMPLES_USED)], form);
    let has_mask = subjects.iter().any(|subject| subject.opacity.is_some());
    let mut views = views(&subjects, form, may_relight);
    let upright = Proportions::of_subjects(&subjects);
    let is_wanted = |parity: usize| quarters.iter().any(|count| count % 2 == parity);
    let mut by_parity = [Vec::new(), Vec::new()];
    if is_wanted(0) {
        by_parity[0] = reduced(&views);
    }
    if is_wanted(1) {
        views.iter_mut().for_each(|views| views.stack.turn_a_quarter());
        by_parity[1] = reduced(&views);
    }
    let summary = |&count: &usize| {
        let cues = &by_parity[count % 2];
        Summary {
            cues: if count < 2 { cues.clone() } else { half_turned(cues, form) },
            proportions: if count % 2 == 0 { upright } else { upright.turned_a_quarter() },
            has_mask,
        }
    };
    quarters.iter().map(summary).collect()
}

/// Each cue's `A`.
fn reduced(views: &[Views]) -> Vec<Matrix<f32>> {
    let described: Vec<_> = views.iter().map(|views| describe(&views.stack)).collect();
    let summaries = (0..CUES).map(|cue| {
        let blocks: Vec<_> = described
            .iter()
            .zip(views)
            .map(|(cues, views)| (&cues[cue][..], views.weights))
            .collect();
        let (mean, deviations) = centre(&blocks);
        let mut a = Matrix::zeros(0, mean.len());
        a.push_row(mean);
        leading_axes(&deviations, RANK - 1)
            .each_row()
            .for_each(|axis| a.push_row(axis.iter().copied()));
        a
    });
    summaries.collect()
}

/// The weighted mean, and `X` (`length × views`), for which `X Xᵀ` is the covariance.
fn centre(blocks: &[(&[Lanes], Lanes)]) -> (Vec<f32>, Matrix<f32>) {
    let length = blocks[0].0.len();
    let (mut mean, mut x) = (vec![0.0; length], Matrix::zeros(length, blocks.len() * LANES));
    vectorised(
        #[inline(always)]
        || {
            let mut roots = Vec::new();
            for (_, weights) in blocks {
                roots.push(weights.sqrt());
            }
            for (k, (mean, row)) in mean.iter_mut().zip(x.each_row_mut()).enumerate() {
                let mut sum = Lanes::ZERO;
                for (values, weights) in blocks {
                    sum.add_product(values[k], *weights);
                }
                *mean = sum.sum();
                for ((out, (values, _)), &root) in
                    row.as_chunks_mut().0.iter_mut().zip(blocks).zip(&roots)
                {
                    *out = ((values[k] - *mean) * root).0;
                }
            }
        },
    );
    (mean, x)
}

/// `Q Xᵀ`, where the rows of `Q` nearly span the leading mixtures of views.
///
/// One step of subspace iteration identifies as well as the eigenvectors do, at a fraction of the cost.
fn leading_axes(x: &Matrix<f32>, count: usize) -> Matrix<f32> {
    let count = count.min(x.rows());
    let mut start = Matrix::zeros(x.rows(), count);
    vectorised(
        #[inline(always)]
        || {
            for (out, row) in start.each_row_mut().zip(x.each_row()) {
                // Whole lanes are added, and those past `count` then dropped.
                let (mut sums, mut parts) = (Lanes::ZERO, row);
                while let Some(&part) = parts.first_chunk() {
                    sums += Lanes(part);
                    parts = &parts[count..];
                }
                out.copy_from_slice(&sums.0[..count]);
                for part in parts.chunks(count) {
                    out.iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
                }
            }
        },
    );
    let q = softly_orthonormal(&product(start.t(), x.view()), LEAST_RIDGE);
    product(q.view(), x.t())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{self, gram, norm};
    use crate::testing::random_matrix;

    #[test]
    fn the_axes_hold_the_covariance_of_views_of_low_rank() {
        let mixtures = random_matrix(12, 96, 2);
        let fading = Matrix::from_fn(12, 96, |i, j| mixtures[(i, j)] * 0.75f64.powi(i as i32));
        let x = algebra::product(random_matrix(70, 12, 1).view(), fading.view());
        let axes = leading_axes(&x.map(|value| value as f32), 31).map(f64::from);
        let (mut found, expected) = (gram(&axes.transposed()), gram(&x));
        algebra::add_scaled(found.values_mut(), -1.0, expected.values());
        assert!(norm(found.values()) < 1e-3 * norm(expected.values()));
    }
}
