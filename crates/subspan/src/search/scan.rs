//! The nearest few of many directions. One pass over their leading entries picks several times as many,
//! and only those are compared whole.

use std::ops::Range;

use super::top::{Scored, best};
use crate::algebra::Matrix;
use crate::algebra::bytes::{ByteRows, Bytes};
use crate::algebra::lanes::vectorised;
use crate::algebra::single::normalise;

/// The entries that the pass reads, and how many times the wanted number it picks. Picking all would
/// change the first match of one search in a thousand.
const LEADING: usize = 64;
const EXCESS: usize = 3;
/// Queries that share one pass.
const TOGETHER: usize = 24;
/// Directions whose leading entries stay in the nearest cache while those queries meet them.
pub(crate) const PART: usize = 256;
/// Rough cosines that are compared at once.
const RUN: usize = 32;

/// Vectors of one length, of which only the direction counts. Their first entries should tell them apart best.
pub(crate) struct Directions {
    leading: Vec<Bytes>,
    whole: ByteRows,
}

/// One query, held against every direction.
pub(crate) struct Cosines<'a> {
    directions: &'a ByteRows,
    query: (&'a ByteRows, usize),
    /// The cosines of the leading entries, in 127ths.
    rough: &'a [[i8; RUN]],
}

impl Directions {
    /// At most [`PART`] of them.
    pub fn new(vectors: &Matrix<f32>) -> Self {
        let mut leading = leading(vectors);
        normalise(&mut leading);
        Self { leading: vec![Bytes::new(&leading)], whole: ByteRows::directions(&spread(vectors)) }
    }

    /// All parts in order. Each but the last must hold [`PART`] vectors.
    pub fn joined(parts: Vec<Self>) -> Option<Self> {
        parts.into_iter().reduce(|mut all, part| {
            all.leading.extend(part.leading);
            all.whole.append(&part.whole);
            all
        })
    }

    pub fn bytes(&self) -> usize {
        self.leading.iter().map(Bytes::bytes).sum::<usize>() + self.whole.bytes()
    }

    /// Passes each query's number and cosines to `visit`, until it fails.
    pub fn scan<E>(
        &self,
        queries: &Matrix<f32>,
        mut visit: impl FnMut(usize, Cosines<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let [leading, whole] = [&leading(queries), &spread(queries)].map(ByteRows::directions);
        let count = self.whole.rows();
        let width = count.next_multiple_of(RUN);
        let mut cosines = vec![0; queries.rows().min(TOGETHER) * width];
        for first in (0..queries.rows()).step_by(TOGETHER) {
            let rows = first..queries.rows().min(first + TOGETHER);
            for (number, part) in self.leading.iter().enumerate() {
                part.cosines(&leading, rows.clone(), &mut cosines[number * PART..], width);
            }
            for (query, rough) in rows.zip(cosines.chunks_exact_mut(width)) {
                rough[count..].fill(i8::MIN);
                let rough = rough.as_chunks().0;
                visit(query, Cosines { directions: &self.whole, query: (&whole, query), rough })?;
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

    /// The highest rough cosine that at least `count` reach, or else the lowest there can be.
    fn floor_for(&self, count: usize) -> i8 {
        let levels = Vec::from_iter(-i8::MAX..=i8::MAX);
        let enough = levels.partition_point(|&floor| self.count_reaching(floor) >= count);
        levels[enough.saturating_sub(1)]
    }

    fn count_reaching(&self, floor: i8) -> usize {
        vectorised(
            #[inline(always)]
            || {
                let mut total = 0;
                for runs in self.rough.chunks(u8::MAX.into()) {
                    let mut counts = [0u8; RUN];
                    for run in runs {
                        for (count, &cosine) in counts.iter_mut().zip(run) {
                            *count += u8::from(cosine >= floor);
                        }
                        // As in `Lanes`, this keeps the compiler from vectorising across runs.
                        std::hint::black_box(());
                    }
                    total += counts.iter().map(|&count| usize::from(count)).sum::<usize>();
                }
                total
            },
        )
    }

    /// Those whose rough cosine reaches `floor`.
    fn reaching(&self, floor: i8) -> Vec<usize> {
        let mut reached = Vec::with_capacity(PART);
        vectorised(
            #[inline(always)]
            || {
                for (number, run) in self.rough.iter().enumerate() {
                    let mut bits =
                        (0..RUN).fold(0u32, |bits, at| bits | u32::from(run[at] >= floor) << at);
                    while bits != 0 {
                        reached.push(number * RUN + bits.trailing_zeros() as usize);
                        bits &= bits - 1;
                    }
                }
            },
        );
        reached
    }
}

fn leading(vectors: &Matrix<f32>) -> Matrix<f32> {
    Matrix::from_fn(vectors.rows(), vectors.cols().min(LEADING), |i, j| vectors[(i, j)])
}

/// The vectors after a Hadamard transform, which changes no cosine. It spreads each evenly over its
/// entries, so that no large entry leaves the others few levels when they are rounded.
fn spread(vectors: &Matrix<f32>) -> Matrix<f32> {
    let mut spread = Matrix::zeros(vectors.rows(), vectors.cols().next_power_of_two());
    for (row, vector) in spread.each_row_mut().zip(vectors.each_row()) {
        row[..vector.len()].copy_from_slice(vector);
        for half in (0..row.len().ilog2()).map(|level| 1 << level) {
            for run in row.chunks_exact_mut(2 * half) {
                let (first, second) = run.split_at_mut(half);
                first.iter_mut().zip(second).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
    }
    spread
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
        let (vectors, queries) = (fading(620, 1), fading(30, 2));
        let part = |first: usize, count| {
            Directions::new(&Matrix::from_fn(count, 96, |i, j| vectors[(first + i, j)] as f32))
        };
        let directions = Directions::joined(vec![
            part(0, PART),
            part(PART, PART),
            part(2 * PART, 620 - 2 * PART),
        ])
        .unwrap();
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
        assert_eq!((scanned, visited), (Ok(()), 30));
    }
}
