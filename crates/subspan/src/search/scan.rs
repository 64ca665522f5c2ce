//! The nearest few of many directions, by one pass over all of them.

use super::bytes::{Bytes, Query, TOGETHER};
use super::top::{Scored, best};
use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes, vectorised};

use crate::algebra::single::normalise;

const RUN: usize = 16;

/// Vectors of one length, of which only the direction counts. No entry may be over half the length.
pub(crate) struct Directions {
    count: usize,
    units: Bytes,
}

/// One query's cosine with every direction.
pub(crate) struct Cosines<'a> {
    count: usize,
    panels: &'a [Lanes],
    /// Lane by lane, the largest of each [`RUN`] of panels.
    peaks: Vec<Lanes>,
}

impl Directions {
    pub fn new(mut vectors: Matrix<f32>) -> Self {
        normalise(&mut vectors);
        Self { count: vectors.rows(), units: Bytes::new(&vectors) }
    }

    /// All parts in order. Each but the last must hold a multiple of [`LANES`] vectors.
    pub fn joined(parts: Vec<Self>) -> Option<Self> {
        parts.into_iter().reduce(|mut all, part| {
            all.count += part.count;
            all.units.append(part.units);
            all
        })
    }

    pub fn bytes(&self) -> usize {
        self.units.bytes()
    }

    /// Passes each query's number and cosines to `visit`, until it fails.
    pub fn scan<E>(
        &self,
        mut queries: Matrix<f32>,
        mut visit: impl FnMut(usize, Cosines<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        normalise(&mut queries);
        let width = self.units.panels();
        let mut products = vec![Lanes::ZERO; queries.rows().min(TOGETHER) * width];
        for first in (0..queries.rows()).step_by(TOGETHER) {
            let rows = first..queries.rows().min(first + TOGETHER);
            let some = Vec::from_iter(rows.clone().map(|row| Query::new(queries.row(row))));
            self.units.cosines(pulp::Arch::new(), &some, &mut products);
            for (query, panels) in rows.zip(products.chunks_exact_mut(width)) {
                panels[width - 1].0[self.count - (width - 1) * LANES..].fill(f32::MIN);
                visit(query, Cosines::new(self.count, panels))?;
            }
        }
        Ok(())
    }
}

impl<'a> Cosines<'a> {
    fn new(count: usize, panels: &'a [Lanes]) -> Self {
        Self { count, panels, peaks: peaks(panels, RUN) }
    }

    pub fn greatest(&self) -> f32 {
        self.peaks.iter().map(|peaks| peaks.greatest()).fold(f32::MIN, f32::max)
    }

    /// The `count` largest of some, best first.
    pub fn nearest_among(&self, count: usize, indices: impl Iterator<Item = usize>) -> Vec<Scored> {
        best(
            indices.map(|index| (index, self.panels[index / LANES].0[index % LANES].into())),
            count,
        )
    }

    /// Those that reach `floor`, in no order.
    pub fn reaching(&self, floor: f32) -> Vec<(usize, f64)> {
        let mut reached = Vec::new();
        for (run, (peaks, panels)) in self.peaks.iter().zip(self.panels.chunks(RUN)).enumerate() {
            for lane in (0..LANES).filter(|&lane| peaks.0[lane] >= floor) {
                for (panel, cosines) in (run * RUN..).zip(panels) {
                    if cosines.0[lane] >= floor && panel * LANES + lane < self.count {
                        reached.push((panel * LANES + lane, f64::from(cosines.0[lane])));
                    }
                }
            }
        }
        reached
    }

    /// The `count` largest, best first.
    pub fn nearest(&self, count: usize) -> Vec<Scored> {
        // The `count`-th of many peaks is a floor that little more than `count` values reach.
        let mut few =
            peaks(&self.peaks, (self.peaks.len() * LANES / count.saturating_mul(3)).max(1));
        let few: &mut [f32] = bytemuck::cast_slice_mut(&mut few);
        let floor = if count <= few.len() {
            *few.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1
        } else {
            f32::MIN
        };
        best(self.reaching(floor), count)
    }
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
        let (vectors, queries) = (random_matrix(620, 96, 1), random_matrix(11, 96, 2));
        let part = |first: usize, count| {
            Directions::new(Matrix::from_fn(count, 96, |i, j| vectors[(first + i, j)] as f32))
        };
        let directions = Directions::joined(vec![part(0, 64), part(64, 556)]).unwrap();
        let mut visited = 0;
        let scanned = directions.scan(queries.map(|value| value as f32), |query, cosines| {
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
