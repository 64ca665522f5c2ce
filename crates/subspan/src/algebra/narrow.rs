//! `out = X · Mᵀ` in integers: `M` in 8 bits with a scale for each row, and `X` in 16.
//!
//! It reads a quarter of the memory that f32 does, and multiplies twice as many values an
//! instruction. Unlike [`bytes`](super::bytes), it takes all rows of `X` on one scale, so a picture
//! is rounded once for all its overlapping windows. Integer sums are exact, so they are the same in
//! any batch and on any CPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast, cast_ref, cast_slice};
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

/// `X`, as pairs of entries.
pub(crate) type Rows = Matrix<[i16; 2]>;

/// An entry of `X`. It must be from −1 to 1.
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

    fn panels(&self) -> usize {
        self.scales.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.columns[..]) + size_of_val(&self.scales[..])
    }

    /// Multiplies some of `x`'s rows into `out`, which is `rows × panels`.
    pub fn multiply(&self, x: &Rows, rows: Range<usize>, out: &mut [Lanes]) {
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
    use crate::algebra::dot;
    use crate::testing::{every_instruction_set, random_matrix};

    #[test]
    fn it_agrees_with_f64_and_is_the_same_on_every_cpu() {
        let (m, x) = (random_matrix(70, 38, 1), random_matrix(15, 38, 2).map(|v| v / 6.0));
        let narrow = Narrow::new(&m.map(|v| v as f32));
        let rows = Rows::from_fn(15, 19, |i, j| [0, 1].map(|k| entry(x[(i, 2 * j + k)] as f32)));
        let found = every_instruction_set().into_iter().map(|arch| {
            let mut out = vec![Lanes::ZERO; 15 * 3];
            narrow.multiply_on(arch, rows.values(), &mut out);
            cast_slice::<_, f32>(&out).to_vec()
        });
        let found: Vec<Vec<f32>> = found.collect();
        assert!(found.iter().all(|other| *other == found[0]));
        for (row, found) in x.each_row().zip(found[0].chunks(3 * LANES)) {
            for (other, &found) in m.each_row().zip(found) {
                assert!((f64::from(found) - dot(row, other)).abs() < 0.03);
            }
        }
    }
}
