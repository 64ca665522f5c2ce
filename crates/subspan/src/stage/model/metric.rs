//! The gallery's way of measuring one cue: `f ↦ T (f − origin)`.
//!
//! `T` whitens the scatter within identities, so that what varies from view to view counts for little.

use crate::algebra::Matrix;
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::algebra::lanes::vectorised;
use crate::algebra::panels::Packed;
use crate::algebra::single::{add_gram, inverse_factor, product};
use crate::error::Result;

/// Every direction is taken to vary by at least this share of the average. Less trusts
/// the views' scatter too far; more lets pose and light count.
const SHRINKAGE: f32 = 0.25;

/// How far the origin moves towards the gallery's mean. All the way, one lone identity would sit on it.
const TOWARDS_MEAN: f32 = 0.5;

pub(crate) struct Metric {
    pub origin: Vec<f32>,
    pub whitening: Matrix<f32>,
    packed: Packed,
}

impl Metric {
    /// From the summaries of one cue of several identities.
    pub fn fit(summaries: &[&Matrix<f32>]) -> Result<Self> {
        let length = summaries[0].cols();
        let (mut origin, mut scatter) = (vec![0.0; length], Matrix::zeros(length, length));
        let share = TOWARDS_MEAN / summaries.len() as f32;
        for summary in summaries {
            origin.iter_mut().zip(summary.row(0)).for_each(|(sum, mean)| *sum += share * mean);
            let axes = summary.view().subrows(1, summary.rows() - 1);
            add_gram(&mut scatter, axes.transpose());
        }
        let whitening = inverse_factor(&scatter, SHRINKAGE / length as f32)?;
        Ok(Self { origin, packed: Packed::new(&whitening), whitening })
    }

    /// The same measure, followed by a projection on the rows of `axes`.
    pub fn along(&self, axes: &Matrix<f32>) -> Self {
        let whitening = product(axes.view(), self.whitening.view());
        Self { origin: self.origin.clone(), packed: Packed::new(&whitening), whitening }
    }

    pub fn bytes(&self) -> usize {
        2 * size_of_val(self.whitening.values())
    }

    /// Whitens rows, of which the first `points` are positions and the rest differences.
    pub fn apply(&self, mut rows: Matrix<f32>, points: usize) -> Matrix<f32> {
        move_to(&self.origin, &mut rows.values_mut()[..points * self.origin.len()]);
        self.packed.apply(&rows)
    }
}

/// A [`Metric`] in bytes. It is several times faster, and good enough to choose poses and candidates by.
pub(crate) struct RoughMetric {
    origin: Vec<f32>,
    /// `T`'s largest entries, which would leave the others few levels.
    diagonal: Vec<f32>,
    below: Bytes,
}

impl RoughMetric {
    /// From one that has been [fitted](Metric::fit), whose `T` is a triangle.
    pub fn new(Metric { origin, whitening, .. }: &Metric) -> Self {
        Self {
            origin: origin.clone(),
            diagonal: (0..origin.len()).map(|i| whitening[(i, i)]).collect(),
            below: Bytes::below_diagonal(whitening),
        }
    }

    pub fn bytes(&self) -> usize {
        self.below.bytes()
    }

    /// Whitens positions.
    pub fn apply(&self, mut rows: Matrix<f32>) -> Matrix<f32> {
        move_to(&self.origin, rows.values_mut());
        let products = self.below.times(&ByteRows::new(&rows));
        vectorised(
            #[inline(always)]
            || {
                for (row, products) in rows.each_row_mut().zip(products.each_row()) {
                    for ((value, gain), rest) in row.iter_mut().zip(&self.diagonal).zip(products) {
                        *value = *value * gain + rest;
                    }
                }
            },
        );
        rows
    }
}

/// Takes `origin` from each of some rows.
fn move_to(origin: &[f32], rows: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(origin.len()) {
                row.iter_mut().zip(origin).for_each(|(value, origin)| *value -= origin);
            }
        },
    );
}
