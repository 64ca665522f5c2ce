//! `out = X · Mᵀ` in integers: `M` in 8 bits with a scale for each row, and `X` in 16.
//!
//! It reads a quarter of the memory that f32 does, and multiplies twice as many values an
//! instruction. Integer sums are exact, so they are the same in any batch and on any CPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast, cast_ref, cast_slice, cast_slice_mut};
use pulp::Arch;

use super::lanes::{LANES, Lanes, ROUNDER, vectorised, vectorised_on};
use super::{Matrix, panels};

/// What 1 becomes in `X`.
const ONE: f32 = 32_000.0;

/// Two neighbouring entries of each of [`LANES`] rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Column([[i8; 2]; LANES]);

/// `M`, in panels of [`LANES`] rows.
pub(crate) struct Narrow {
    columns: Vec<Column>,
    scales: Vec<Lanes>,
}

/// `X`: the directions of some rows, as pairs of entries.
pub(crate) type UnitRows = Matrix<[i16; 2]>;

pub(crate) fn unit_rows(mut rows: Matrix<f32>) -> UnitRows {
    super::single::normalise(&mut rows);
    let mut narrow = UnitRows::zeros(rows.rows(), rows.cols().div_ceil(2));
    vectorised(
        #[inline(always)]
        || {
            for (narrow, row) in narrow.each_row_mut().zip(rows.each_row()) {
                for (narrow, value) in narrow.as_flattened_mut().iter_mut().zip(row) {
                    *narrow = entry(*value);
                }
            }
        },
    );
    narrow
}

/// The mean of some rows, which have these `weights`, as one row.
pub(crate) fn mean_of(x: &UnitRows, rows: &[usize], weights: &[f32]) -> Matrix<f32> {
    let (mut mean, share) =
        (Matrix::zeros(1, 2 * x.cols()), 1.0 / (ONE * weights.iter().sum::<f32>()));
    for (&row, weight) in rows.iter().zip(weights) {
        let share = share * weight;
        let entries = x.row(row).as_flattened();
        mean.values_mut()
            .iter_mut()
            .zip(entries)
            .for_each(|(sum, &entry)| *sum += share * f32::from(entry));
    }
    mean
}

/// An entry of `X`, for rows that are not of unit length. It must be from −1 to 1.
#[inline(always)]
pub(crate) fn entry(value: f32) -> i16 {
    (value * ONE + ROUNDER).to_bits() as i16
}

impl Narrow {
    pub fn new(matrix: &Matrix<f32>) -> Self {
        let (wide, pairs) = (panels::pack(matrix), matrix.cols().div_ceil(2));
        let count = matrix.rows().div_ceil(LANES);
        let mut narrow =
            Self { columns: vec![Column::zeroed(); count * pairs], scales: Vec::new() };
        vectorised(
            #[inline(always)]
            || {
                for (wide, columns) in
                    wide.chunks_exact(matrix.cols()).zip(narrow.columns.chunks_exact_mut(pairs))
                {
                    let mut peak = Lanes::splat(1e-20);
                    for value in wide {
                        peak = peak.max(value.abs());
                    }
                    let gain = Lanes::splat(127.0) / peak;
                    for (pair, column) in wide.chunks(2).zip(columns) {
                        let first = pair[0] * gain + ROUNDER;
                        let second = *pair.get(1).unwrap_or(&Lanes::ZERO) * gain + ROUNDER;
                        let mut bytes = [0u16; LANES];
                        for (lane, bytes) in bytes.iter_mut().enumerate() {
                            let both =
                                first.0[lane].to_bits() & 0xff | second.0[lane].to_bits() << 8;
                            *bytes = (both as u16).to_le();
                        }
                        *column = cast(bytes);
                    }
                    narrow.scales.push(peak / (127.0 * ONE));
                }
            },
        );
        narrow
    }

    /// A row of the first panel, padded to an even length.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let (columns, scale) =
            (&self.columns[..self.columns.len() / self.panels()], self.scales[0].0[row] * ONE);
        columns
            .iter()
            .flat_map(move |column| column.0[row])
            .map(move |entry| f32::from(entry) * scale)
    }

    pub fn panels(&self) -> usize {
        self.scales.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.columns[..]) + size_of_val(&self.scales[..])
    }

    pub fn prefetch(&self) {
        prefetch(&self.columns);
    }

    /// Multiplies some of `x`'s rows into `out`, which is `rows × panels`.
    pub fn multiply(&self, x: &UnitRows, rows: Range<usize>, out: &mut [Lanes]) {
        self.multiply_on(Arch::new(), &x.values()[rows.start * x.cols()..rows.end * x.cols()], out);
    }

    fn multiply_on(&self, arch: Arch, rows: &[[i16; 2]], out: &mut [Lanes]) {
        vectorised_on(
            arch,
            #[inline(always)]
            || match arch {
                #[cfg(target_arch = "x86_64")]
                Arch::V4(simd) => self.multiply_with(simd, rows, out),
                #[cfg(target_arch = "x86_64")]
                Arch::V3(simd) => self.multiply_with(simd, rows, out),
                _ => self.multiply_with(Portable, rows, out),
            },
        );
    }

    #[inline(always)]
    fn multiply_with<P: Pairs>(&self, simd: P, rows: &[[i16; 2]], out: &mut [Lanes]) {
        let (stride, depth) = (self.panels(), self.columns.len() / self.panels());
        let count = rows.len() / depth;
        for (p, (panel, &scale)) in self.columns.chunks_exact(depth).zip(&self.scales).enumerate() {
            let mut done = 0;
            while done < count {
                let (rows, out) = (&rows[done * depth..], &mut out[done * stride + p..]);
                done += match P::ROWS.min(count - done) {
                    8.. => tile::<P, 8>(simd, rows, panel, scale, out, stride),
                    4.. => tile::<P, 4>(simd, rows, panel, scale, out, stride),

                    2.. => tile::<P, 2>(simd, rows, panel, scale, out, stride),
                    _ => tile::<P, 1>(simd, rows, panel, scale, out, stride),
                };
            }
        }
    }
}

/// The rows of a [`Slim`] matrix.
pub(crate) const SLIM_ROWS: usize = 8;

/// `M` with only [`SLIM_ROWS`] rows, which would leave most of a panel empty.
pub(crate) struct Slim {
    /// Each holds four pairs of columns.
    columns: Box<[Column]>,
    scales: [f32; SLIM_ROWS],
}

impl Slim {
    pub fn new(matrix: &Matrix<f32>) -> Self {
        let mut columns = vec![Column::zeroed(); matrix.cols().div_ceil(2 * LANES / SLIM_ROWS)];
        let pairs: &mut [[[i8; 2]; SLIM_ROWS]] = cast_slice_mut(&mut columns);
        let mut scales = [0.0; SLIM_ROWS];
        for (row, values) in matrix.each_row().enumerate() {
            let peak = values.iter().fold(1e-20, |peak: f32, value| peak.max(value.abs()));
            for (at, value) in values.iter().enumerate() {
                pairs[at / 2][row][at % 2] = (value * (127.0 / peak) + ROUNDER).to_bits() as i8;
            }
            scales[row] = peak / (127.0 * ONE);
        }
        Self { columns: columns.into(), scales }
    }

    pub fn prefetch(&self) {
        prefetch(&self.columns);
    }

    /// `‖M x‖²`.
    pub fn energy(&self, x: &[[i16; 2]]) -> f32 {
        self.energy_on(Arch::new(), x)
    }

    fn energy_on(&self, arch: Arch, x: &[[i16; 2]]) -> f32 {
        let sums = vectorised_on(
            arch,
            #[inline(always)]
            || match arch {
                #[cfg(target_arch = "x86_64")]
                Arch::V4(simd) => self.sums(*simd, x),
                #[cfg(target_arch = "x86_64")]
                Arch::V3(simd) => self.sums(simd, x),
                _ => self.sums(Portable, x),
            },
        );
        sums.iter().zip(self.scales).map(|(&sum, scale)| (sum as f32 * scale).powi(2)).sum()
    }

    #[inline(always)]
    fn sums<P: Pairs>(&self, simd: P, x: &[[i16; 2]]) -> [i32; SLIM_ROWS] {
        let width = size_of::<P::Register>() / 4;
        let mut sums = [P::Register::zeroed(); LANES / 4];
        let (whole, rest) = x.as_chunks::<{ LANES / SLIM_ROWS }>();
        let last = std::array::from_fn(|at| rest.get(at).copied().unwrap_or_default());
        for (column, pairs) in self.columns.iter().zip(whole.iter().chain([&last])) {
            for (part, sums) in sums[..LANES / width].iter_mut().enumerate() {
                let pair = cast(pairs[part * width / SLIM_ROWS]);
                *sums = simd.add_products(*sums, simd.widen(column, part), pair);
            }
        }
        let lanes: &[i32] = cast_slice(&sums);
        std::array::from_fn(|row| (row..LANES).step_by(SLIM_ROWS).map(|lane| lanes[lane]).sum())
    }
}

/// Asks for some columns to be brought near. They are too short for the CPU to notice a stream in time.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch(columns: &[Column]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V1::try_new() {
        for column in columns {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(
                std::ptr::from_ref(column).cast(),
            );
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // Plain counted loops are what the compiler unrolls into registers.
fn tile<P: Pairs, const ROWS: usize>(
    simd: P,
    rows: &[[i16; 2]],
    panel: &[Column],
    scale: Lanes,
    out: &mut [Lanes],
    stride: usize,
) -> usize {
    let (depth, width) = (panel.len(), size_of::<P::Register>() / 4);
    let mut inputs = [&rows[..depth]; ROWS];
    for r in 0..ROWS {
        inputs[r] = &rows[r * depth..][..depth];
    }
    let mut sums = [[P::Register::zeroed(); LANES / 4]; ROWS];
    for k in 0..depth {
        for part in 0..LANES / width {
            let column = simd.widen(&panel[k], part);
            for r in 0..ROWS {
                sums[r][part] = simd.add_products(sums[r][part], column, cast(inputs[r][k]));
            }
        }
    }
    for r in 0..ROWS {
        let (whole, mut lanes) = (sums[r], Lanes::ZERO);
        for (lane, &sum) in lanes.0.iter_mut().zip(cast_slice::<_, i32>(&whole)) {
            *lane = sum as f32;
        }
        out[r * stride] = lanes * scale;
    }
    ROWS
}

/// The two instructions that `pulp` has no portable form of.
trait Pairs: Copy {
    /// Pairs of i16, or their sums in i32.
    type Register: Pod;
    /// As many rows as leave the sums in registers.
    const ROWS: usize;
    fn widen(self, column: &Column, part: usize) -> Self::Register;
    /// Adds to each sum the dot product of its pair in `column` with `pair`.
    fn add_products(
        self,
        sums: Self::Register,
        column: Self::Register,
        pair: i32,
    ) -> Self::Register;
}

#[cfg(target_arch = "x86_64")]
macro_rules! pairs {
    ($simd:ident, $rows:literal, $register:ident, $bytes:ident, $widen:ident, $splat:ident, $multiply:ident, $add:ident) => {
        impl Pairs for pulp::x86::$simd {
            type Register = pulp::$register;
            const ROWS: usize = $rows;

            #[inline(always)]
            fn widen(self, column: &Column, part: usize) -> Self::Register {
                // Loaded as an array of bytes, it would be taken apart and put together again.
                let parts: &[std::arch::x86_64::$bytes;
                     64 / size_of::<std::arch::x86_64::$bytes>()] = cast_ref(column);
                cast(self.$widen(cast(parts[part])))
            }

            #[inline(always)]
            fn add_products(
                self,
                sums: Self::Register,
                column: Self::Register,
                pair: i32,
            ) -> Self::Register {
                self.$add(sums, self.$multiply(cast(column), cast(self.$splat(pair))))
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
pairs!(
    V4,
    8,
    i32x16,
    __m256i,
    convert_i8x32_to_i16x32,
    splat_i32x16,
    multiply_wrapping_add_adjacent_i16x32,
    wrapping_add_i32x16
);
#[cfg(target_arch = "x86_64")]
pairs!(
    V3,
    2,
    i32x8,
    __m128i,
    convert_i8x16_to_i16x16,
    splat_i32x8,
    multiply_wrapping_add_adjacent_i16x16,
    wrapping_add_i32x8
);

#[derive(Clone, Copy)]
struct Portable;

impl Pairs for Portable {
    type Register = [i32; 4];
    const ROWS: usize = 2;

    #[inline(always)]
    fn widen(self, column: &Column, part: usize) -> Self::Register {
        cast(cast_ref::<_, [[i8; 8]; 8]>(column)[part].map(i16::from))
    }

    #[inline(always)]
    fn add_products(
        self,
        sums: Self::Register,
        column: Self::Register,
        pair: i32,
    ) -> Self::Register {
        let (column, [a, b]): ([[i16; 2]; 4], [i16; 2]) = (cast(column), cast(pair));
        std::array::from_fn(|i| {
            sums[i]
                + i32::from(column[i][0]) * i32::from(a)
                + i32::from(column[i][1]) * i32::from(b)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algebra::{dot, norm};
    use crate::testing::{every_instruction_set, random_matrix};

    #[test]
    fn it_agrees_with_f64_and_is_the_same_on_every_cpu() {
        let (m, x) = (random_matrix(70, 37, 1), random_matrix(15, 37, 2));
        let (narrow, rows) = (Narrow::new(&m.map(|v| v as f32)), unit_rows(x.map(|v| v as f32)));
        let found = every_instruction_set().into_iter().map(|arch| {
            let mut out = vec![Lanes::ZERO; 15 * 3];
            narrow.multiply_on(arch, rows.values(), &mut out);
            cast_slice::<_, f32>(&out).to_vec()
        });
        let found: Vec<Vec<f32>> = found.collect();
        assert!(found.iter().all(|other| *other == found[0]));
        let slim = Slim::new(&m.clone().truncated(SLIM_ROWS).map(|v| v as f32));
        for (row, found) in rows.each_row().zip(found[0].chunks(3 * LANES)) {
            let energy: f32 = found[..SLIM_ROWS].iter().map(|value| value * value).sum();
            for arch in every_instruction_set() {
                assert!((slim.energy_on(arch, row) / energy - 1.0).abs() < 1e-4);
            }
        }
        for (row, found) in x.each_row().zip(found[0].chunks(3 * LANES)) {
            for (other, &found) in m.each_row().zip(found) {
                assert!((f64::from(found) - dot(row, other) / norm(row)).abs() < 0.03);
            }
        }
    }
}
