//! The nearest few of many directions. One pass over their leading entries picks several times as many,
//! and only those are compared whole.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::top::{Scored, best};
use crate::algebra::Matrix;
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::single::normalise;

/// The entries that the pass reads, and how many times the wanted number it picks. Picking all would
/// change the first match of one search in a thousand.
const LEADING: usize = 64;
const EXCESS: usize = 3;
/// Queries that share one pass.
const TOGETHER: usize = 6;
/// Rows of cosines that share a row of peaks.
const RUN: usize = 16;

/// Vectors of one length, of which only the direction counts. Their first entries should tell them apart best.
pub(crate) struct Directions {
    leading: Bytes,
    whole: ByteRows,
}

/// One query, held against every direction.
pub(crate) struct Cosines<'a> {
    directions: &'a ByteRows,
    query: (&'a ByteRows, usize),
    /// The cosines of the leading entries.
    rough: &'a [Lanes],
    /// Lane by lane, the largest of each [`RUN`] of those.
    peaks: Vec<Lanes>,
}

impl Directions {
    pub fn new(vectors: &Matrix<f32>) -> Self {
        let mut leading = leading(vectors);
        normalise(&mut leading);
        Self { leading: Bytes::new(&leading), whole: ByteRows::directions(vectors) }
    }

    /// All parts in order. Each but the last must hold a multiple of [`LANES`] vectors.
    pub fn joined(parts: Vec<Self>) -> Option<Self> {
        parts.into_iter().reduce(|mut all, part| {
            all.leading.append(part.leading);
            all.whole.append(&part.whole);
            all
        })
    }

    pub fn bytes(&self) -> usize {
        self.leading.bytes() + self.whole.bytes()
    }

    /// Passes each query's number and cosines to `visit`, until it fails.
    pub fn scan<E>(
        &self,
        queries: &Matrix<f32>,
        mut visit: impl FnMut(usize, Cosines<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let [leading, whole] = [&leading(queries), queries].map(ByteRows::directions);
        let count = self.whole.rows();
        let width = count.div_ceil(LANES);
        let mut products = vec![Lanes::ZERO; queries.rows().min(TOGETHER) * width];
        for first in (0..queries.rows()).step_by(TOGETHER) {
            let rows = first..queries.rows().min(first + TOGETHER);
            self.leading.multiply(
                &leading,
                rows.clone(),
                cast_slice_mut(&mut products),
                width * LANES,
            );
            for (query, rough) in rows.zip(products.chunks_exact_mut(width)) {
                cast_slice_mut(rough)[count..].fill(f32::MIN);
                let peaks = peaks(rough, RUN);
                visit(
                    query,
                    Cosines { directions: &self.whole, query: (&whole, query), rough, peaks },
                )?;
            }
        }
        Ok(())
    }
}

impl Cosines<'_> {
    /// The `count` largest, best first.
    pub fn nearest(&self, count: usize) -> Vec<Scored> {
        let picked = self.reaching(self.floor_for(count.saturating_mul(EXCESS)));
        best(self.directions.products(&picked, self.query), count)
    }

    /// The same, of those that are not `left_out`.
    pub fn nearest_without(&self, count: usize, left_out: &Range<usize>) -> Vec<Scored> {
        let mut nearest = self.nearest(count.saturating_add(left_out.len()));
        nearest.retain(|found| !left_out.contains(&found.index));
        nearest.truncate(count);
        nearest
    }

    /// The same, of some.
    pub fn nearest_among(&self, count: usize, indices: &[usize]) -> Vec<Scored> {
        best(self.directions.products(indices, self.query), count)
    }

    /// A rough cosine that a little more than `count` reach: the `count`-th of many peaks.
    fn floor_for(&self, count: usize) -> f32 {
        let wanted = count.saturating_mul(2).div_ceil(LANES);
        let many = if wanted <= self.peaks.len() { &self.peaks } else { self.rough };
        let mut few = peaks(many, (many.len() / wanted).max(1));
        let few: &mut [f32] = cast_slice_mut(&mut few);
        if count > few.len() {
            return f32::MIN;
        }
        *few.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1
    }

    /// Those whose rough cosine reaches `floor`, in order.
    fn reaching(&self, floor: f32) -> Vec<usize> {
        let mut reached = Vec::with_capacity(8 * LANES);
        vectorised(
            #[inline(always)]
            || {
                for (row, cosines) in self.rough.iter().enumerate() {
                    let mut lanes = cosines.reaching(floor);
                    while lanes != 0 {
                        reached.push(row * LANES + lanes.trailing_zeros() as usize);
                        lanes &= lanes - 1;
                    }
                }
            },
        );
        reached.truncate(reached.partition_point(|&index| index < self.directions.rows()));
        reached
    }
}

fn leading(vectors: &Matrix<f32>) -> Matrix<f32> {
    Matrix::from_fn(vectors.rows(), vectors.cols().min(LEADING), |i, j| vectors[(i, j)])
}

fn peaks(panels: &[Lanes], run: usize) -> Vec<Lanes> {
    let mut peaks = Vec::with_capacity(panels.len().div_ceil(run));
    vectorised(
        #[inline(always)]
        || {
            for panels in panels.chunks(run) {
                let mut peak = panels[0];
                for &panel in panels {
                    peak = peak.max(panel);
                }
                peaks.push(peak);
            }
        },
    );
    peaks
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::algebra::{dot, norm};
    use crate::testing::random_matrix;

    #[test]
    fn it_agrees_with_plain_cosines() {
        let fading = |count: usize, seed: u64| {
            let noise = random_matrix(count, 96, seed);
            Matrix::from_fn(count, 96, |i, j| noise[(i, j)] * 0.98f64.powi(j as i32))
        };
        let (vectors, queries) = (fading(620, 1), fading(11, 2));
        let part = |first: usize, count| {
            Directions::new(&Matrix::from_fn(count, 96, |i, j| vectors[(first + i, j)] as f32))
        };
        let directions = Directions::joined(vec![part(0, 64), part(64, 556)]).unwrap();
        let mut visited = 0;
        let scanned = directions.scan(&queries.map(|value| value as f32), |query, cosines| {
            let query = queries.row(query);
            let plain: Vec<f64> =
                vectors.each_row().map(|v| dot(v, query) / norm(v) / norm(query)).collect();
            for count in [1, 40, 700] {
                let (found, expected) =
                    (cosines.nearest(count), best(plain.iter().copied().enumerate(), count));
                assert_eq!(found.len(), expected.len());
                for (found, expected) in found.iter().zip(expected) {
                    assert!((found.score - plain[found.index]).abs() < 0.01);
                    assert!((found.score - expected.score).abs() < 0.01);
                }
            }
            visited += 1;
            Ok::<(), ()>(())
        });
        assert_eq!((scanned, visited), (Ok(()), 11));
    }
}
