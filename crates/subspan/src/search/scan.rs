//! The nearest few of many unit vectors, by one pass over all of them in 8 bits.

use super::top::{Scored, Top};
use crate::algebra::lanes::{LANES, Lanes, vectorised};
use crate::algebra::{Matrix, panels};

/// Panels multiplied at a time, so that their products stay in the first-level cache.
const TILE: usize = 8;

/// Vectors of one length, of which only the direction counts.
pub(crate) struct Directions {
    count: usize,
    depth: usize,
    panels: Vec<[i8; LANES]>,
    /// What brings each vector's integers to unit length.
    scales: Vec<Lanes>,
}

impl Directions {
    pub fn new(vectors: &Matrix<f32>) -> Self {
        let (count, depth) = (vectors.rows(), vectors.cols());
        let (mut wide, mut scales) = (panels::pack(vectors), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for panel in wide.chunks_exact_mut(depth) {
                    let (mut peak, mut energy) = (Lanes::splat(1e-15), Lanes::splat(1e-30));
                    for &column in panel.iter() {
                        (peak, energy) = (peak.max(column.abs()), energy + column * column);
                    }
                    let gain = Lanes::splat(127.0) / peak;
                    for column in panel {
                        *column = *column * gain;
                    }
                    scales.push(Lanes::splat(1.0) / (gain * energy.sqrt()));
                }
            },
        );
        Self { count, depth, panels: panels::narrow(&wide, 1.0, |bits| bits as i8), scales }
    }

    /// All parts in order. Each but the last must hold a multiple of [`LANES`] vectors.
    pub fn joined(parts: Vec<Self>) -> Option<Self> {
        parts.into_iter().reduce(|mut all, part| {
            all.count += part.count;
            all.panels.extend(part.panels);
            all.scales.extend(part.scales);
            all
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.panels[..]) + size_of_val(&self.scales[..])
    }

    /// For each row of `queries`, the `count` directions with which it has the largest product.
    pub fn nearest(&self, queries: &Matrix<f32>, count: usize) -> Vec<Vec<Scored>> {
        let mut tops: Vec<Top> = (0..queries.rows()).map(|_| Top::new(count)).collect();
        let mut products = vec![Lanes::ZERO; queries.rows() * TILE];
        for (tile, scales) in self.scales.chunks(TILE).enumerate() {
            let panels = &self.panels[tile * TILE * self.depth..][..scales.len() * self.depth];
            panels::multiply(queries.values(), panels, self.depth, &mut products);
            vectorised(
                #[inline(always)]
                || {
                    for (top, products) in tops.iter_mut().zip(products.chunks(scales.len())) {
                        for (panel, (&product, &scale)) in products.iter().zip(scales).enumerate() {
                            self.offer(top, (tile * TILE + panel) * LANES, product * scale);
                        }
                    }
                },
            );
        }
        tops.into_iter().map(Top::finish).collect()
    }

    #[inline(always)]
    fn offer(&self, top: &mut Top, first: usize, scores: Lanes) {
        let floor = top.floor() as f32;
        let mut above = 0u32;
        for lane in 0..LANES {
            above |= u32::from(scores.0[lane] >= floor) << lane;
        }
        while above != 0 {
            let lane = above.trailing_zeros() as usize;
            if first + lane < self.count {
                top.offer(first + lane, scores.0[lane].into());
            }
            above &= above - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{dot, norm};
    use crate::search::best;
    use crate::testing::random_matrix;

    #[test]
    fn it_agrees_with_plain_cosines() {
        let (vectors, queries) = (random_matrix(620, 24, 1), random_matrix(11, 24, 2));
        let part = |first: usize, count| {
            Directions::new(&Matrix::from_fn(count, 24, |i, j| vectors[(first + i, j)] as f32))
        };
        let directions = Directions::joined(vec![part(0, 64), part(64, 556)]).unwrap();
        let found = directions.nearest(&queries.map(|value| value as f32), 5);
        for (query, found) in queries.each_row().zip(found) {
            let plain: Vec<f64> = vectors.each_row().map(|v| dot(v, query) / norm(v)).collect();
            assert_eq!(found.len(), 5);
            for (found, expected) in found.iter().zip(best(plain.iter().copied().enumerate(), 5)) {
                assert!((found.score - plain[found.index]).abs() < 0.03);
                assert!((found.score - expected.score).abs() < 0.03);
            }
        }
    }
}
