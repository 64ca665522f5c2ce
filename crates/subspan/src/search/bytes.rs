//! Cosines of unit vectors, in 8-bit entries and 16-bit sums: four times as many products an instruction
//! as f32, and good to about 0.003.
//!
//! The instruction multiplies signed by unsigned bytes, so a query's entries are raised by [`OFFSET`],
//! and what that adds is taken off again. Sums may wrap on the way, but a cosine itself always fits.
//! No entry may be over a half, so give the vectors in a basis that spreads them evenly.

use bytemuck::{Pod, Zeroable};
use pulp::Arch;

use crate::algebra::Matrix;
use crate::algebra::lanes::{LANES, Lanes, vectorised_on};

/// What 1 becomes in a stored vector and in a query. Their product leaves room for rounding in an i16.
const STORED_ONE: f32 = 240.0;
const QUERY_ONE: f32 = 128.0;
const OFFSET: i16 = 64;
/// Queries whose sums fit in the registers together.
pub(super) const TOGETHER: usize = 6;

/// Two neighbouring entries of each of [`LANES`] vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Column([[i8; 2]; LANES]);

type Sums = [i16; LANES];

/// Vectors of unit length, in panels of [`LANES`].
pub(super) struct Bytes {
    columns: Vec<Column>,
    /// For each panel, what its sums start from.
    starts: Vec<Sums>,
}

/// A query's pairs of entries. Each pair stands twice, as 32 bits are the cheapest to broadcast.
pub(super) struct Query(Vec<[u8; 4]>);

impl Query {
    pub fn new(unit: &[f32]) -> Self {
        let entry = |at: usize| {
            let value = unit.get(at).map_or(0.0, |value| value * QUERY_ONE);
            (value + f32::from(OFFSET) + 0.5).clamp(0.0, 127.0) as u8
        };
        Self((0..unit.len()).step_by(2).map(|at| [at, at + 1, at, at + 1].map(entry)).collect())
    }
}

impl Bytes {
    pub fn new(units: &Matrix<f32>) -> Self {
        let (panels, depth) = (units.rows().div_ceil(LANES), units.cols().div_ceil(2));
        let mut bytes = Self {
            columns: vec![Column::zeroed(); panels * depth],
            starts: vec![[0; LANES]; panels],
        };
        for (number, unit) in units.each_row().enumerate() {
            let (panel, lane) = (number / LANES, number % LANES);
            for (at, value) in unit.iter().enumerate() {
                let entry = (value * STORED_ONE).round() as i8;
                bytes.columns[panel * depth + at / 2].0[lane][at % 2] = entry;
                let start = &mut bytes.starts[panel][lane];
                *start = start.wrapping_sub(OFFSET * i16::from(entry));
            }
        }
        bytes
    }

    /// Adds the panels of other vectors of the same length.
    pub fn append(&mut self, other: Self) {
        self.columns.extend(other.columns);
        self.starts.extend(other.starts);
    }

    pub fn panels(&self) -> usize {
        self.starts.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.columns[..]) + size_of_val(&self.starts[..])
    }

    /// The cosines of up to [`TOGETHER`] queries. `out` is `queries × panels`.
    pub fn cosines(&self, arch: Arch, queries: &[Query], out: &mut [Lanes]) {
        vectorised_on(
            arch,
            #[inline(always)]
            || {
                let width = self.panels();
                let mut done = 0;
                while done < queries.len() {
                    let (queries, out) = (&queries[done..], &mut out[done * width..]);
                    done += match queries.len() {
                        TOGETHER.. => self.pass::<TOGETHER>(arch, queries, out),
                        2.. => self.pass::<2>(arch, queries, out),
                        _ => self.pass::<1>(arch, queries, out),
                    };
                }
            },
        );
    }

    #[inline(always)]
    fn pass<const ROWS: usize>(&self, arch: Arch, queries: &[Query], out: &mut [Lanes]) -> usize {
        let (width, depth) = (self.panels(), self.columns.len() / self.panels());
        let mut rows = [&queries[0].0[..depth]; ROWS];
        for (row, query) in rows.iter_mut().zip(queries) {
            *row = &query.0[..depth];
        }
        for (number, (panel, &start)) in
            self.columns.chunks_exact(depth).zip(&self.starts).enumerate()
        {
            let sums = match arch {
                #[cfg(target_arch = "x86_64")]
                Arch::V4(simd) => sums_by_avx2(*simd, panel, rows, start),
                #[cfg(target_arch = "x86_64")]
                Arch::V3(simd) => sums_by_avx2(simd, panel, rows, start),
                _ => plain_sums(panel, rows, start),
            };
            for (row, sums) in sums.iter().enumerate() {
                for (cosine, &sum) in out[row * width + number].0.iter_mut().zip(sums) {
                    *cosine = f32::from(sum) * (1.0 / (STORED_ONE * QUERY_ONE));
                }
            }
        }
        ROWS
    }
}

#[inline(always)]
fn plain_sums<const ROWS: usize>(
    panel: &[Column],
    rows: [&[[u8; 4]]; ROWS],
    start: Sums,
) -> [Sums; ROWS] {
    rows.map(|row| {
        let mut sums = start;
        for (column, &[a, b, ..]) in panel.iter().zip(row) {
            for (sum, [first, second]) in sums.iter_mut().zip(column.0) {
                *sum = sum.wrapping_add(
                    i16::from(a) * i16::from(first) + i16::from(b) * i16::from(second),
                );
            }
        }
        sums
    })
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Plain counted loops are what the compiler unrolls into registers.
fn sums_by_avx2<const ROWS: usize>(
    simd: pulp::x86::V3,
    panel: &[Column],
    rows: [&[[u8; 4]]; ROWS],
    start: Sums,
) -> [Sums; ROWS] {
    use std::arch::x86_64::__m256i;

    use bytemuck::{cast, cast_ref};

    let mut sums: [[__m256i; 2]; ROWS] = [cast(start); ROWS];
    for k in 0..panel.len() {
        let column: &[__m256i; 2] = cast_ref(&panel[k]);
        for row in 0..ROWS {
            let pair = simd.avx._mm256_set1_epi32(cast(rows[row][k]));
            for half in 0..2 {
                let products = simd.avx2._mm256_maddubs_epi16(pair, column[half]);
                sums[row][half] = simd.avx2._mm256_add_epi16(sums[row][half], products);
            }
        }
    }
    let mut whole = [start; ROWS];
    for row in 0..ROWS {
        whole[row] = cast(sums[row]);
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::single::normalise;
    use crate::testing::{every_instruction_set, random_matrix};

    #[test]
    fn it_agrees_with_f64_and_is_the_same_on_every_cpu() {
        let mut units = random_matrix(70, 127, 1).map(|value| value as f32);
        normalise(&mut units);
        // The queries are among the vectors, so that some cosines are 1.
        let queries = Vec::from_iter(units.each_row().take(9).map(Query::new));
        let found = Vec::from_iter(every_instruction_set().into_iter().map(|arch| {
            let mut out = vec![Lanes::ZERO; 9 * 3];
            Bytes::new(&units).cosines(arch, &queries, &mut out);
            bytemuck::cast_slice::<_, f32>(&out).to_vec()
        }));
        assert!(found.iter().all(|other| *other == found[0]));
        for (query, found) in units.each_row().zip(found[0].chunks(3 * LANES)) {
            for (unit, &found) in units.each_row().zip(found) {
                let plain: f64 =
                    query.iter().zip(unit).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
                assert!((f64::from(found) - plain).abs() < 0.01);
            }
        }
    }
}
