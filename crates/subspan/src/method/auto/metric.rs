//! The gallery's way of measuring one cue: `f ↦ T (f − origin)`.
//!
//! `T` whitens the scatter within identities, so that what varies from view to view counts for little.

use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::single::{add_product, inverse_factor};
use crate::algebra::{Matrix, panels};
use crate::error::Result;

/// Every direction is taken to vary by at least this share of the average.
const SHRINKAGE: f32 = 0.25;

pub(super) struct Metric {
    pub origin: Vec<f32>,
    pub whitening: Matrix<f32>,
    packed: Vec<Lanes>,
}

impl Metric {
    /// From the summaries of one cue of several identities.
    pub fn fit(summaries: &[&Matrix<f32>]) -> Result<Self> {
        let length = summaries[0].cols();
        let (mut origin, mut scatter) = (vec![0.0; length], Matrix::zeros(length, length));
        // Half way to the gallery's mean: all the way, one lone identity would sit on the origin.
        let share = 0.5 / summaries.len() as f32;
        for summary in summaries {
            origin.iter_mut().zip(summary.row(0)).for_each(|(sum, mean)| *sum += share * mean);
            let axes = summary.view().subrows(1, summary.rows() - 1);
            add_product(&mut scatter, axes.transpose(), axes);
        }
        let whitening = inverse_factor(&scatter, SHRINKAGE / length as f32)?;
        Ok(Self { origin, packed: panels::pack(&whitening), whitening })
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.packed[..])
    }

    /// Whitens rows, of which the first `points` are positions and the rest differences.
    pub fn apply(&self, mut rows: Matrix<f32>, points: usize) -> Matrix<f32> {
        let length = rows.cols();
        for row in rows.each_row_mut().take(points) {
            row.iter_mut().zip(&self.origin).for_each(|(value, origin)| *value -= origin);
        }
        let mut wide = vec![Lanes::ZERO; rows.rows() * length.div_ceil(LANES)];
        panels::multiply(rows.values(), &self.packed, length, &mut wide);
        for (row, wide) in rows.each_row_mut().zip(wide.chunks_exact(length.div_ceil(LANES))) {
            row.copy_from_slice(&bytemuck::cast_slice(wide)[..length]);
        }
        rows
    }
}

/// Scales each row to unit length.
pub(super) fn normalise(rows: &mut Matrix<f32>) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.each_row_mut() {
                let (whole, rest) = row.as_chunks();
                let mut energy = Lanes::splat(1e-30);
                for &part in whole {
                    energy += Lanes(part) * Lanes(part);
                }
                let gain = 1.0 / rest.iter().fold(energy.sum(), |sum, value| sum + value * value).sqrt();
                for value in row {
                    *value *= gain;
                }
            }
        },
    );
}
